add_subdirectory(policy)
add_subdirectory(launch)

pyra_add_part(pyra_supervisor SOURCES crew.c supervisor.c vaults.c USES pyra_policy pyra_launch)
