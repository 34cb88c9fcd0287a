#include "information.h"

#include "png_codec.h"
#include "resources.h"
#include "table.h"
#include "text.h"
#include "tiff_encode.h"
#include "y4m.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28 };

static const char usage[] =
    "Usage: pipe-run [OPTIONS] INPUT... -o OUTPUT\n"
    "Runs frames through Laplacian-pyramid effects, on CUDA or the CPU.\n"
    "\n"
    "  pipe-run -e denoise -e detail:gain=2.5 --fps 15 'scan/f_%04d.png' -o out/\n"
    "  ffmpeg -i in.mp4 -strict -1 -f yuv4mpegpipe - | pipe-run -e tonemap - -o - | ffplay -\n"
    "\n"
    "INPUT   PNG, TIFF or JPEG files, a folder, a quoted glob, or a pattern such as f_%04d.png\n"
    "        x.y4m, x.raw, a FIFO, or - for stdin: Y4M, raw frames or images\n"
    "        test:WxH[:FORMAT], an endless moving scene\n"
    "OUTPUT  x.png, a folder such as out/, or a pattern such as o_%04d.png or o_%04d.tif\n"
    "        x.tif for a stack, x.y4m, x.raw, a FIFO, - for stdout, or null\n";

static const char exit_codes[] =
    "\nExit status: 0 done; 1 a frame could not be read, processed or written;\n"
    "2 wrong command line; 3 the back end cannot start. More in pipe-run(1).\n";

static void print_help(void)
{
    printf("%s", usage);
    for (size_t i = 0; i < option_row_count; i++) {
        const option_row *row = &option_rows[i];
        if (!row->name) {
            printf("\n%s\n", row->help);
            continue;
        }
        char letter[8] = "", spelling[80];
        if (row->letter)
            text_format(letter, sizeof letter, "-%c, ", row->letter);
        text_format(spelling, sizeof spelling, "  %s--%s%s%s", letter, row->name,
                    row->value ? " " : "", row->value ? row->value : "");
        if (strlen(spelling) + 2 > HELP_COLUMN)
            printf("%s\n%*s%s\n", spelling, HELP_COLUMN, "", row->help);
        else
            printf("%-*s%s\n", HELP_COLUMN, spelling, row->help);
    }
    printf("%s", exit_codes);
}

static void print_parameter(const pyra_parameter *parameter)
{
    char range[96];
    text_format(range, sizeof range, "%g to %g, default %g", parameter->min, parameter->max,
                parameter->default_value);
    printf("  %-11s %-28s %s%s%s\n", parameter->name, range, parameter->help,
           parameter->flags & PYRA_PARAMETER_INTEGER ? " (whole number)" : "",
           parameter->flags & PYRA_PARAMETER_LIST ? " (list)" : "");
}

static pyra_status list_effects(const char *const *plugins, pyra_error *error)
{
    pyra_catalog *catalog = NULL;
    IO_TRY(pyra_catalog_open(plugins, &catalog, error));
    const pyra_effect_info *effect = NULL;
    for (int i = 0; (effect = pyra_catalog_effect(catalog, i)); i++) {
        printf("%s%s: %s", i > 0 ? "\n" : "", effect->name, effect->help);
        if (effect->max_inputs > effect->min_inputs)
            printf(" (%d to %d inputs)", effect->min_inputs, effect->max_inputs);
        else if (effect->min_inputs > 1)
            printf(" (%d inputs)", effect->min_inputs);
        printf("\n");
        for (int p = 0; p < effect->parameter_count; p++)
            print_parameter(effect->parameters[p]);
        const pyra_reading *reading = NULL;
        for (int r = 0; (reading = pyra_catalog_reading(catalog, i, r)); r++)
            printf("  %-11s %-28s %s\n", reading->name, "is measured", reading->help);
    }
    pyra_catalog_close(catalog);
    return PYRA_OK;
}

static void list_devices(void)
{
    pyra_device_info card = {.size = sizeof card};
    pyra_error error;
    pyra_status status = PYRA_OK;
    for (int i = 0; (status = pyra_device_query(i, &card, &error)) == PYRA_OK; i++)
        printf("cuda %d: %s, compute capability %d.%d, %.1f GiB; %s %s\n", i, card.name, card.major,
               card.minor, (double)card.memory_bytes / (1 << 30),
               card.usable ? "runs" : "unusable:", card.code);
    if (status < 0)
        printf("cuda: none (%s)\n", error.message);
    printf("cpu: %d cores\n", usable_cores());
}

static void list_formats(void)
{
    static const char *const models[] = {"grey", "RGB", "YUV"};
    const pyra_format_info *info = NULL;
    printf("%-15s %-11s %4s  %s\n", "format", "samples", "bits", "containers");
    for (pyra_format format = PYRA_FORMAT_GRAY; (info = pyra_format_describe(format)); format++) {
        char samples[16];
        text_format(samples, sizeof samples, "%s%s", models[info->model],
                    info->channels[3].step ? ", alpha" : "");
        printf("%-15s %-11s %4d  raw%s%s%s\n", info->name, samples, info->bits,
               y4m_holds(format) ? " y4m" : "", png_holds(format) ? " png" : "",
               tiff_holds(format) ? " tiff" : "");
    }
    for (pyra_format format = PYRA_FORMAT_FIRST_RAW; (info = pyra_format_describe(format));
         format++)
        printf("%-15s %-11s %4d  (input only)\n", info->name,
               format < PYRA_FORMAT_BAYER_RGGB8 ? "grey" : "mosaic", info->bits);
}

pyra_status information_print(const options *asked, pyra_error *error)
{
    if (asked->shows_help)
        print_help();
    if (asked->shows_version)
        printf("pipe-run (pyrapipe) %s\n", pyra_version());
    if (asked->lists_effects)
        IO_TRY(list_effects(asked->plugins.items, error));
    if (asked->lists_devices)
        list_devices();
    if (asked->lists_formats)
        list_formats();
    return PYRA_OK;
}
