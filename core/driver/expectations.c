#include "core/driver/expectations.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

#include "core/numbers/decimal.h"

typedef struct Expectation {
    Severity severity;
    bool is_pattern, is_met, is_below;
    uint64_t line; /* 0 for an unknown location */
    Text text;
    Location location;
    struct Expectation *next, *next_on_line;
} Expectation;

typedef struct Expectations {
    Context *context;
    Expectation *first, **end;
    Map by_line;
} Expectations;

static bool take(Text *text, const char *prefix) {
    if (!text_starts_with(*text, prefix)) return false;
    *text = text_drop(*text, strlen(prefix));
    return true;
}

static bool take_severity(Text *text, Severity *severity) {
    for (*severity = SEVERITY_ERROR; *severity <= SEVERITY_NOTE; ++*severity)
        if (take(text, severity_name(*severity))) return true;
    return false;
}

/* `last_code_line` is the nearest line above with no designator. */
static bool take_target(Text *text, Expectation *expectation, uint64_t last_code_line) {
    if (!take(text, "@")) return true;
    if (take(text, "above")) {
        expectation->line = last_code_line;
    } else if (take(text, "below")) {
        expectation->is_below = true;
    } else if (take(text, "unknown")) {
        expectation->line = 0;
    } else {
        bool is_before = take(text, "-");
        if (!is_before && !take(text, "+")) return false;
        uint64_t distance = 0;
        decimal_take(text, &distance);
        expectation->line += is_before ? 0 - distance : distance;
    }
    return true;
}

static Expectation *read_designator(Context *context, Text line, uint64_t number, uint64_t last_code_line) {
    const char *start = text_find(line, "expected-");
    if (!start) return NULL;
    Text rest = text_between(start + strlen("expected-"), line.data + line.length);
    Expectation expectation = {.line = number,
                               .location = location_at_offset((size_t)(start - context->source.text.data))};
    if (!take_severity(&rest, &expectation.severity)) return NULL;
    expectation.is_pattern = take(&rest, "-re");
    rest = text_trim(rest);
    if (!take_target(&rest, &expectation, last_code_line)) return NULL;
    rest = text_trim(rest);
    if (!take(&rest, "{{") || rest.length < 2 || !text_is(text_drop(rest, rest.length - 2), "}}")) return NULL;
    expectation.text = (Text){rest.data, rest.length - 2};
    return arena_copy(&context->arena, &expectation, sizeof expectation);
}

static const void *line_key(uint64_t line) { return (const void *)(uintptr_t)(line + 1); }

static void read_expectations(Expectations *expectations) {
    Context *context = expectations->context;
    Expectation **pending = expectations->end; /* those since the last line of code */
    uint64_t number = MAXIMUM(context->source.first_line, 1), last_code_line = number;
    for (Text rest = context->source.text; rest.length; number++) {
        context_step(context);
        Expectation *found = read_designator(context, text_split(&rest, '\n'), number, last_code_line);
        if (found) {
            *expectations->end = found;
            expectations->end = &found->next;
            continue;
        }
        for (last_code_line = number; *pending; pending = &(*pending)->next)
            if ((*pending)->is_below) (*pending)->line = number;
    }
    for (Expectation *expectation = expectations->first; expectation; expectation = expectation->next) {
        expectation->next_on_line = map_get(&expectations->by_line, line_key(expectation->line));
        map_put(&context->arena, &expectations->by_line, line_key(expectation->line), expectation);
    }
}

/* The C library expands repetitions and backtracks on back-references, so both are bounded here. */
enum { MAX_PATTERN_LENGTH = 1024, MAX_PATTERN_COPIES = 256 };

static bool is_tame(const char *pattern) {
    unsigned long copies = 1;
    for (const char *at = pattern; *at && copies <= MAX_PATTERN_COPIES; at++) {
        if (*at == '\\') {
            if (!*++at || isdigit((unsigned char)*at)) return false;
        } else if (*at == '{') {
            char *end;
            unsigned long least = strtoul(at + 1, &end, 10), most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
            copies *= MINIMUM(MAXIMUM(least, most), MAX_PATTERN_COPIES) + 1;
        } else if (at > pattern && strchr("*+?", *at) && strchr(")*+?}", at[-1])) {
            copies *= 2;
        }
    }
    return copies <= MAX_PATTERN_COPIES;
}

/* In a pattern, what stands between `{{` and `}}` is a regular expression and the rest is literal. */
static const char *to_regular_expression(Context *context, const Expectation *expectation) {
    char *pattern = arena_allocate(&context->arena, 2 * expectation->text.length + 1), *end = pattern;
    bool is_inside = false;
    for (Text rest = expectation->text; rest.length;) {
        if (take(&rest, is_inside ? "}}" : "{{")) {
            *end++ = is_inside ? ')' : '(';
            is_inside = !is_inside;
            continue;
        }
        if (!is_inside && strchr("()^$|*+?.[]\\{}", rest.data[0])) *end++ = '\\';
        *end++ = rest.data[0];
        rest = text_drop(rest, 1);
    }
    *end = '\0';
    return pattern;
}

static bool matches(Context *context, const Expectation *expectation, const char *message) {
    context_step(context);
    if (!expectation->is_pattern)
        return memmem(message, strlen(message), expectation->text.data, expectation->text.length);
    context_check_budget(context);
    const char *pattern = to_regular_expression(context, expectation);
    if (expectation->text.length > MAX_PATTERN_LENGTH || !is_tame(pattern))
        context_fail(context, STATUS_INVALID, expectation->location,
                     "a pattern may have %d bytes, %d repetitions and no back-reference", MAX_PATTERN_LENGTH,
                     MAX_PATTERN_COPIES);
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        context_fail(context, STATUS_INVALID, expectation->location, "invalid regex");
    bool is_match = regexec(&compiled, message, 0, NULL, 0) == 0;
    regfree(&compiled);
    return is_match;
}

static bool is_expected(Expectations *expectations, const Diagnostic *diagnostic) {
    Context *context = expectations->context;
    uint64_t line = text_equal(diagnostic->place.file, context->source.name) ? diagnostic->place.line : 0;
    Expectation *chosen = NULL; /* the first that is still unmet, or else any; the list runs last to first */
    for (Expectation *candidate = map_get(&expectations->by_line, line_key(line)); candidate;
         candidate = candidate->next_on_line)
        if (candidate->severity == diagnostic->severity && (!chosen || !candidate->is_met) &&
            matches(context, candidate, diagnostic->message))
            chosen = candidate;
    if (chosen) chosen->is_met = true;
    return chosen != NULL;
}

void check_expectations(Context *context, const Diagnostics *produced, bool only_expected) {
    Expectations expectations = {context, .end = &expectations.first};
    Diagnostics *mismatches = &context->task->diagnostics;
    size_t errors_before = mismatches->error_count;
    read_expectations(&expectations);
    for (const Diagnostic *diagnostic = produced->first; diagnostic; diagnostic = diagnostic->next)
        if (!is_expected(&expectations, diagnostic) && !only_expected)
            diagnostics_add(mismatches, SEVERITY_ERROR, diagnostic->place, "unexpected %s: %s",
                            severity_name(diagnostic->severity), diagnostic->message);
    for (const Expectation *expectation = expectations.first; expectation; expectation = expectation->next)
        if (!expectation->is_met)
            context_report(context, SEVERITY_ERROR, expectation->location, "expected %s \"%.*s\" was not produced",
                           severity_name(expectation->severity), TEXT_ARGUMENTS(expectation->text));
    if (mismatches->error_count > errors_before) context_escape(context, STATUS_INVALID);
}
