add_subdirectory(plan)
pyra_add_part(pyra_backend SOURCES cells.c team.c USES pyra_plan)
add_subdirectory(cpu)
add_subdirectory(cuda)
