#include "clients/sinter/help.h"

enum { SUMMARY_COLUMN = 32 };

FlagSpelling dashed(const char *name) {
    FlagSpelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%s", name);
    for (char *underscore; (underscore = strchr(spelling.text, '_'));) *underscore = '-';
    return spelling;
}

static void print_summary(FILE *stream, int column, const char *summary) {
    fprintf(stream, "%*s%s", MAXIMUM(SUMMARY_COLUMN - column, 2), "", summary);
}

static void print_flag(FILE *stream, const char *prefix, const SettingFlag *flag) {
    int column = fprintf(stream, "  --%s%s%s%s", prefix, dashed(flag->name).text, flag->placeholder ? "=" : "",
                         flag->placeholder ? flag->placeholder : "");
    print_summary(stream, column, flag->summary);
    fprintf(stream, flag->variable ? " (%s)\n" : "\n", flag->variable);
}

static void print_settings(FILE *stream) {
    fputs("\nFlags of every command:\n", stream);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!setting_flags[setting].command) print_flag(stream, "", &setting_flags[setting]);
}

void print_commands(FILE *stream) {
    fputs("Commands:\n", stream);
    for (const Command *command = commands; command->name; command++) {
        print_summary(stream, fprintf(stream, "  %s %s", command->name, command->usage), command->summary);
        fputc('\n', stream);
    }
}

void print_overview(FILE *stream) {
    fputs("Usage: sinter COMMAND [OPERAND...] [FLAG...]\n"
          "Sends work to sinterd. 'sinter COMMAND --help' has that command's flags.\n\n",
          stream);
    print_commands(stream);
    print_settings(stream);
    fputs("\nExamples:\n"
          "  sinter multiply A.mtx B.mtx -o C.mtx\n"
          "  sinter optimize kernel.mlir --passes canonicalize,cse\n"
          "  SINTER_URL=https://sinter.example.com SINTER_TOKEN=... sinter tensors list\n"
          "\nExit status:\n",
          stream);
#define PRINT_OUTCOME(enumerator, meaning) fprintf(stream, "  %d  %s\n", enumerator, meaning);
    OUTCOMES(PRINT_OUTCOME)
#undef PRINT_OUTCOME
}

static void print_parameter(const char *prefix, const Parameter *row) {
    Buffer summary = {.budget = &(Budget){0}};
    parameter_describe(row, &summary);
    const char *placeholder = parameter_is_switch(row)                                          ? NULL
                              : parameter_is_input(row) && strcmp(row->name, "expression") != 0 ? "FILE"
                                                                                                : "VALUE";
    print_flag(stdout, prefix, &(SettingFlag){row->name, placeholder, buffer_string(&summary)});
    buffer_free(&summary);
}

/* They are listed for the first file, and the other files are named. */
static void print_read_options(const Parameter *table) {
    char first[32] = "";
    size_t files = 0;
    for (const Parameter *row = table; row && row->name; row++) {
        if (row->kind < PARAMETER_FILE) continue;
        if (files++ > 0) printf("%s--%s.", files == 2 ? " (likewise " : " and ", row->name);
        if (files > 1) continue;
        printf("\nHow to read a file");
        if (row->kind != PARAMETER_FILE)
            snprintf(first, sizeof first, "%s%s.", row->name, row->kind == PARAMETER_ARGUMENT ? "N" : "");
    }
    if (files > 0) puts(files > 1 ? "):" : ":");
    Parameter option;
    for (size_t index = 0; files > 0 && read_option_at(index, &option); index++) print_parameter(first, &option);
}

void print_command_help(const Command *command) {
    printf("Usage: sinter %s %s%s[FLAG...]\n%s.\n", command->name, command->usage, *command->usage ? " " : "",
           command->summary);
    for (size_t index = command->operand_count; command->parameters && command->parameters[index].name; index++) {
        if (index == command->operand_count) puts("\nFlags:");
        if (command->parameters[index].kind != PARAMETER_NAMED) print_parameter("", &command->parameters[index]);
    }
    for (const SettingFlag *flag = setting_flags; flag < setting_flags + SETTING_COUNT; flag++)
        if (flag->command && strcmp(flag->command, command->name) == 0) print_flag(stdout, "", flag);
    print_read_options(command->parameters);
    printf("\nExamples:\n%s", command->examples);
    print_settings(stdout);
}
