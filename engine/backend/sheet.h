/* A sheet holds every level of a plane in one rectangle: level 0 on top, and the others side by
 * side below it. Effect state lies the same way, which is how levels enter and leave the engine. */
#ifndef ENGINE_BACKEND_SHEET_H
#define ENGINE_BACKEND_SHEET_H

#include "pixel_map.h"

typedef struct sheet_spot {
    int x, y;
} sheet_spot;

/* Floats from one row of a level to what follows it: whole vectors, and a gutter for halos. */
int level_row_floats(int level_width);

int sheet_width(int width);
int sheet_plane_rows(int height);
sheet_spot sheet_level_spot(int width, int height, int level);

#endif
