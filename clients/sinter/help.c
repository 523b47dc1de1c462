#include "clients/sinter/help.h"

#include "core/formats/format.h"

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

static void print_flag(FILE *stream, const char *prefix, const Flag *flag) {
    int column = fprintf(stream, "  --%s%s%s%s", prefix, dashed(flag->name).text, flag->placeholder ? "=" : "",
                         flag->placeholder ? flag->placeholder : "");
    print_summary(stream, column, flag->summary);
    fprintf(stream, flag->variable ? " (%s)\n" : "\n", flag->variable);
}

static void print_settings(FILE *stream) {
    fputs("\nFlags of every command:\n", stream);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) print_flag(stream, "", &setting_flags[setting]);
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

static const char *read_option_summary(const char *name) {
    static const char *const summaries[][2] = {
        {"format", "mtx, tns, npz or json, where the content does not tell"},
        {"type", "The type to read values as, or pattern to drop them"},
        {"shape", "The sizes, as in 3,4"},
        {"index_base", "The first index in the file, 0 or 1"},
        {"duplicates", "sum, min, max, first, last or error"},
        {"member", "Which file of an archive to read"},
        {"permute", "2,0,1 sends the file's first dimension to position 2"},
    };
    for (size_t index = 0; index < COUNT_OF(summaries); index++)
        if (strcmp(summaries[index][0], name) == 0) return summaries[index][1];
    return "";
}

static void print_read_options(const char *const *prefixes) {
    printf("\nHow to read a file");
    for (size_t index = 1; prefixes[index]; index++)
        printf("%s--%s", index == 1 ? " (likewise " : " and ", prefixes[index]);
    puts(prefixes[1] ? "):" : ":");
    for (size_t index = 0; read_option_name(index); index++)
        print_flag(stdout, prefixes[0],
                   &(Flag){read_option_name(index), "VALUE", read_option_summary(read_option_name(index))});
}

void print_command_help(const Command *command) {
    printf("Usage: sinter %s %s%s[FLAG...]\n%s.\n", command->name, command->usage, *command->usage ? " " : "",
           command->summary);
    Flag flag;
    for (size_t index = 0; command_flag(command, index, &flag); index++) {
        if (index == 0) puts("\nFlags:");
        print_flag(stdout, "", &flag);
    }
    if (command->read_prefixes) print_read_options(command->read_prefixes);
    printf("\nExamples:\n%s", command->examples);
    print_settings(stdout);
}
