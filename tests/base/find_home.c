/* Prints the home that holds the file "marker", as seen from wherever this program was copied. */
#include "home.h"

#include <stdio.h>

int main(void)
{
    char folder[PATH_MAX];
    pyra_error error;
    const pyra_status status = home_find("marker", folder, &error);
    puts(status == PYRA_OK ? folder : error.message);
    return 0;
}
