pyra_add_part(pyra_plan SOURCES calibration.c color.c layout.c motion_plan.c passes.c plan.c sensor.c
                                sheet.c step.c wiring.c
              USES pyra_builtin pyra_effect)
