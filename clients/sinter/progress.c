#include "clients/sinter/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/support/budget.h"

#define REDRAW_SECONDS 0.1
#define ERASE_LINE "\r\033[K"

/* Guarded by the lock of stderr. */
static struct {
    bool is_enabled;
    const char *phase; /* NULL while the line is blank */
    double phase_start, last_drawn;
} line;

void progress_enable(void) { line.is_enabled = true; }
bool progress_is_enabled(void) { return line.is_enabled; }

/* A line that wrapped could not be redrawn. */
static int usable_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

static void draw(const char *phase, double share, int64_t bytes) {
    static const char full_bar[] = "====================";
    const int width = sizeof full_bar - 1;
    double now = clock_seconds();
    bool is_new = !line.phase || strcmp(line.phase, phase) != 0;
    if (!line.is_enabled || (!is_new && now - line.last_drawn < REDRAW_SECONDS)) return;
    if (is_new) line.phase_start = now;
    line.phase = phase;
    line.last_drawn = now;

    char bar[48] = "", amount[32] = "", text[160];
    share = MINIMUM(share, 1);
    if (share >= 0)
        snprintf(bar, sizeof bar, "  [%-*.*s] %3d%%", width, (int)(share * width), full_bar, (int)(100 * share));
    if (bytes > 0) snprintf(amount, sizeof amount, "  %.1f MB", (double)bytes / 1e6);
    snprintf(text, sizeof text, "%-11s%s%s  %.0f s", phase, bar, amount, now - line.phase_start);
    fprintf(stderr, ERASE_LINE "%.*s", usable_columns(), text);
}

void progress_show(const char *phase, double share, int64_t bytes) {
    flockfile(stderr);
    draw(phase, share, bytes);
    funlockfile(stderr);
}

void progress_clear(void) {
    flockfile(stderr);
    if (line.phase) fputs(ERASE_LINE, stderr);
    line.phase = NULL;
    funlockfile(stderr);
}
