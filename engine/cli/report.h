/* A run's record as a summary, JSON, a page and Prometheus text. */
#ifndef ENGINE_CLI_REPORT_H
#define ENGINE_CLI_REPORT_H

#include "plan.h"
#include "record.h"

typedef void (*report_writer)(FILE *out, const record *run);

void write_json(FILE *out, const record *run);
void write_html(FILE *out, const record *run);
void write_metrics(FILE *out, const record *run);

/* For free(); NULL without memory. */
char *report_render(report_writer write, const record *run, size_t *size);

/* At the end: the summary, and every file that was asked for. One that cannot be written raises
 * the exit code. */
void report_all(record *run, const plan *checked);

#endif
