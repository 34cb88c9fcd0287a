#include "level_plan.h"

#include "sheet.h"
#include "sizes.h"

#include <string.h>

/* Keeps the planes that one kernel reads out of the cache lines that another is writing, and leaves
 * room for the halo before a first row. */
#define REGION_FLOATS 128

static pyra_plane_map take_planes(size_t *used_floats, const pyra_level_map *level, int count)
{
    const size_t row_floats = (size_t)level_row_floats(level->width);
    const pyra_plane_map map = {*used_floats, row_floats * (size_t)level->height, row_floats};
    *used_floats += round_up(map.plane_floats * (size_t)count, REGION_FLOATS);
    return map;
}

void level_plan_make(level_plan *levels, const frame_plan *plan)
{
    memset(levels, 0, sizeof *levels);
    const size_t sheet_row_floats = (size_t)sheet_width(plan->width);
    const size_t sheet_floats = sheet_row_floats * (size_t)sheet_plane_rows(plan->height);
    size_t state_floats = REGION_FLOATS;

    for (int s = 0; s < plan->step_count; s++) {
        const plan_step *step = &plan->steps[s];
        const int is_sheet = step_has(step, PYRA_TRAIT_LEVELS_IN | PYRA_TRAIT_LEVELS_OUT);
        size_t work_floats = REGION_FLOATS;
        for (int l = 0; l < step->setup.levels; l++) {
            pyra_level_map *level = &levels->steps[s][l];
            level->width = pyra_level_side(plan->width, l);
            level->height = pyra_level_side(plan->height, l);
            level->gaussian = take_planes(&work_floats, level, l ? step->planes : 0);
            level->collapsed = take_planes(&work_floats, level, l ? step->outputs : 0);
            const sheet_spot spot = sheet_level_spot(plan->width, plan->height, l);
            const size_t corner = (size_t)spot.y * sheet_row_floats + (size_t)spot.x;
            level->state = (pyra_plane_map){corner + (is_sheet ? 0 : state_floats), sheet_floats,
                                            sheet_row_floats};
        }
        if (!is_sheet)
            state_floats += round_up(sheet_floats * (size_t)step->state_planes, REGION_FLOATS);
        levels->work_bytes = LARGER(levels->work_bytes, work_floats * sizeof(float));
    }
    levels->state_bytes = state_floats * sizeof(float);
}
