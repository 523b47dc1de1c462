/* A plain toolchain for test_confinement.py. Its input is one order, such as "read PATH", and it prints whether that
 * could be done. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int connects(int family, const void *address, socklen_t size) {
    return connect(socket(family, SOCK_STREAM, 0), address, size) == 0;
}

static int attempt(const char *verb, const char *object) {
    int number = (int)strtol(object, NULL, 10);
    if (strcmp(verb, "read") == 0) return open(object, O_RDONLY) >= 0;
    if (strcmp(verb, "write") == 0) return open(object, O_WRONLY | O_CREAT, 0600) >= 0;
    if (strcmp(verb, "truncate") == 0) return truncate(object, 0) == 0 || open(object, O_RDONLY | O_TRUNC) >= 0;
    if (strcmp(verb, "chmod") == 0) return chmod(object, 0700) == 0;
    if (strcmp(verb, "remove") == 0) return remove(object) == 0;
    if (strcmp(verb, "signal") == 0) return kill(number, SIGCONT) == 0 || fcntl(0, F_SETOWN, number) == 0;
    if (strcmp(verb, "variable") == 0) return getenv(object) != NULL;
    if (strcmp(verb, "fork") == 0) {
        pid_t child = fork();
        if (child == 0) _exit(0);
        return child > 0;
    }
    if (strcmp(verb, "tcp") == 0) {
        struct sockaddr_in address = {AF_INET, htons((uint16_t)number), {htonl(INADDR_LOOPBACK)}};
        return connects(AF_INET, &address, sizeof address);
    }
    if (strcmp(verb, "unix") == 0) {
        struct sockaddr_un address = {AF_UNIX};
        snprintf(address.sun_path, sizeof address.sun_path, "%.100s", object);
        return connects(AF_UNIX, &address, sizeof address);
    }
    if (strcmp(verb, "descriptors") == 0) {
        for (int descriptor = 3; descriptor < 1024; descriptor++)
            if (fcntl(descriptor, F_GETFD) >= 0) return 1;
        return 0;
    }
    if (strcmp(verb, "hold") == 0) { /* this many MiB, for a while */
        static char *volatile held;
        held = memset(malloc((size_t)number << 20), 1, (size_t)number << 20);
        return usleep(100000) == 0 && held;
    }
    while (strcmp(verb, "flood") == 0) printf("%65536s", "");
    if (strcmp(verb, "sleep") == 0) return sleep(100) == 0;
    fputs("the last words\n", stderr);
    if (strcmp(verb, "exit") == 0) exit(number);
    abort();
}

int main(void) {
    char verb[32], object[4096] = "";
    if (scanf("%31s %4095s", verb, object) >= 1) puts(attempt(verb, object) ? "done" : "refused");
    return 0;
}
