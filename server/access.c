#include "server/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/headers.h"

static bool is_token(Text token) {
    for (size_t index = 0; index < token.length; index++)
        if (token.data[index] <= ' ' || token.data[index] > '~') return false;
    return true;
}

static Text take_word(Text *line) {
    size_t length = 0;
    while (length < line->length && line->data[length] != ' ' && line->data[length] != '\t') length++;
    Text word = {line->data, length};
    *line = text_trim(text_drop(*line, length));
    return word;
}

/* Digests are compared, all of them and in constant time, so that timing shows neither length nor prefix. */
static const Grant *find_grant(const Buffer *tokens, const Digest *token) {
    const Grant *found = NULL;
    for (size_t offset = 0; offset < tokens->length; offset += sizeof(Grant)) {
        const Grant *grant = (const Grant *)(tokens->data + offset);
        if (CRYPTO_memcmp(&grant->token, token, sizeof *token) == 0) found = grant;
    }
    return found;
}

/* A token with no label is an owner by itself, called after its digest. */
static Owner owner_of_token(const Digest *token) {
    Owner owner = {"token-"};
    hexadecimal_write(token->bytes, 8, owner.text + strlen(owner.text));
    return owner;
}

/* The line is not quoted, since it may hold a token. */
static Status fail_line(Task *task, Place place, const char *fault) {
    return task_fail(task, STATUS_INVALID, NO_PLACE, "line %zu of %s %s", (size_t)place.line, place.file.data, fault);
}

static Status add_token(Buffer *tokens, Task *task, Place place, Text line) {
    if (place.line == 1 && text_starts_with(line, "\xEF\xBB\xBF")) line = text_drop(line, 3);
    line = text_trim(line);
    if (line.length == 0 || line.data[0] == '#') return STATUS_OK;
    Text token = take_word(&line), label = take_word(&line);
    if (!is_token(token)) return fail_line(task, place, "has a token with a character that is not ASCII");
    if (line.length > 0 && !text_is(line, "admin"))
        return fail_line(task, place, "is not TOKEN, TOKEN OWNER or TOKEN OWNER admin");
    Grant grant = {.caller.is_admin = line.length > 0};
    if (!digest_of(token, &grant.token)) return task_fail_memory(task);
    Owner *owner = &grant.caller.owner;
    *owner = owner_of_token(&grant.token);
    if (label.length > 0 && (!owner_from_text(label, owner) || owner_is_shared(owner)))
        return fail_line(task, place, "has no owner after its token: an owner has " OWNER_RULE);
    const Grant *earlier = find_grant(tokens, &grant.token);
    if (earlier && (!owner_equal(&earlier->caller.owner, owner) || earlier->caller.is_admin != grant.caller.is_admin))
        return fail_line(task, place, "has the token of an earlier line, with another owner or role");
    buffer_append(tokens, &grant, sizeof grant);
    return tokens->failed ? task_fail_memory(task) : STATUS_OK;
}

Status access_load_tokens(Access *access, Task *task) {
    const char *path = access->settings->token_file;
    FILE *file = fopen(path, "re");
    if (!file) return task_fail(task, STATUS_IO, NO_PLACE, "cannot read --token-file %s: %s", path, strerror(errno));
    Buffer tokens = {.budget = &access->budget};
    Place place = {.file = text_from(path)};
    Status status = STATUS_OK;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; status == STATUS_OK && (length = getline(&line, &capacity, file)) >= 0;) {
        place.line++;
        status = add_token(&tokens, task, place, (Text){line, (size_t)length});
    }
    if (status == STATUS_OK && ferror(file))
        status = task_fail(task, STATUS_IO, NO_PLACE, "cannot read --token-file %s: %s", path, strerror(errno));
    free(line);
    fclose(file);
    buffer_free(status == STATUS_OK ? &access->tokens : &tokens);
    if (status == STATUS_OK) access->tokens = tokens;
    return status;
}

void access_free(Access *access) { buffer_free(&access->tokens); }

static const Grant *grant_of(const Access *access, const char *authorization) {
    Digest offered;
    if (strncasecmp(authorization, "Bearer ", 7) != 0 || !digest_of(text_trim(text_from(authorization + 7)), &offered))
        return NULL;
    return find_grant(&access->tokens, &offered);
}

/* "name:port" or "[address]:port", without the port and the brackets. */
static Text host_name(Text authority) {
    bool bracketed = text_starts_with(authority, "[");
    if (bracketed) authority = text_drop(authority, 1);
    return text_split(&authority, bracketed ? ']' : ':');
}

static bool is_listed(const Access *access, Text name) {
    const char *names = access->settings->allow_host;
    for (Text rest = text_from(names ? names : ""); rest.length > 0;)
        if (same_name(host_name(text_trim(text_split(&rest, ','))), name)) return true;
    return false;
}

static bool is_address(Text name) {
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    if (name.length >= sizeof text) return false;
    snprintf(text, sizeof text, "%.*s", TEXT_ARGUMENTS(name));
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* Another site can point its own domain at this machine. It cannot do so with an address, or with a name that has no
 * dot, which is how containers reach each other. */
static bool is_our_name(const Access *access, Text name) {
    return same_word(name, "localhost") || is_address(name) || is_listed(access, name) ||
           same_name(name, host_name(text_from(access->settings->listen))) ||
           (!access->on_loopback && !memchr(name.data, '.', name.length));
}

static bool is_from_our_page(const Access *access, const Credentials *credentials) {
    const char *site = credentials->fetch_site;
    if (!credentials->origin) return !site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0;
    const char *separator = strstr(credentials->origin, "://");
    if (!separator) return false;
    Text authority = text_from(separator + 3);
    return (credentials->host && same_word(authority, credentials->host)) || is_listed(access, host_name(authority));
}

Refusal access_check(const Access *access, const Credentials *credentials, Caller *caller) {
    if (!is_from_our_page(access, credentials))
        return (Refusal){403, "a page from another origin may not use this daemon; if the origin is the daemon's own, "
                              "behind a proxy, name it with --allow-host"};
    if (!access->settings->token_file) {
        *caller = SOLE_CALLER;
        if (!credentials->host || is_our_name(access, host_name(text_from(credentials->host)))) return (Refusal){0};
        return (Refusal){403, "the Host header is not one of this daemon's names; add it with --allow-host"};
    }
    if (!credentials->authorization) return (Refusal){401, "this needs a token: send 'Authorization: Bearer TOKEN'"};
    const Grant *grant = grant_of(access, credentials->authorization);
    if (!grant) return (Refusal){401, "the token is not accepted"};
    *caller = grant->caller;
    return (Refusal){0};
}
