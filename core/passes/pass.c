#include "core/passes/pass.h"

#include "core/numbers/decimal.h"

static _Noreturn void fail_option(Context *context, const Pass *pass, size_t index, const char *wanted) {
    context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "option '%s' of pass '%s' must be %s, not '%.*s'",
                 pass->definition->options[index].name, pass->definition->name, wanted,
                 TEXT_ARGUMENTS(pass->options[index]));
}

int64_t pass_integer_option(Context *context, const Pass *pass, size_t index) {
    int64_t value;
    if (!decimal_parse_signed(pass->options[index], &value)) fail_option(context, pass, index, "an integer");
    return value;
}

/* Takes every spelling that LLVM does; no text at all is true. */
bool pass_boolean_option(Context *context, const Pass *pass, size_t index) {
    static const char *const spellings[] = {"false", "true", "0", "1", "False", "True", "FALSE", "TRUE"};
    if (pass->options[index].length == 0) return true;
    for (size_t spelling = 0; spelling < COUNT_OF(spellings); spelling++)
        if (text_is(pass->options[index], spellings[spelling])) return spelling % 2;
    fail_option(context, pass, index, "true or false");
}

size_t pass_choice_option(Context *context, const Pass *pass, size_t index, const char *const *choices) {
    for (size_t choice = 0; choices[choice]; choice++)
        if (text_is(pass->options[index], choices[choice])) return choice;
    const char *wanted = "one of";
    for (size_t choice = 0; choices[choice]; choice++)
        wanted = arena_format(&context->arena, "%s%s %s", wanted, choice ? "," : "", choices[choice]);
    fail_option(context, pass, index, wanted);
}
