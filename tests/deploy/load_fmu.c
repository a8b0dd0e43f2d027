/* Loads an FMU's DLL as a Windows tool would: load_fmu DLL GUID RESOURCES_URI. It reads lines of speed and
 * torque, and prints the fuel flow of each. */
#ifdef _WIN32
#include <stdio.h>
#include <windows.h>

typedef void *Instantiate(const char *, int, const char *, const char *, const void *, int, int);
typedef int Transfer(void *, const unsigned *, size_t, double *);

int main(int count, char **arguments)
{
    HMODULE library = count == 4 ? LoadLibraryA(arguments[1]) : NULL;
    if (!library)
        return 1;
    Instantiate *instantiate = (Instantiate *)GetProcAddress(library, "fmi2Instantiate");
    Transfer *set = (Transfer *)GetProcAddress(library, "fmi2SetReal");
    Transfer *get = (Transfer *)GetProcAddress(library, "fmi2GetReal");
    void *unit = instantiate("engine", 1, arguments[2], arguments[3], NULL, 0, 0);
    double point[2], fuel;
    while (unit && scanf("%lf %lf", &point[0], &point[1]) == 2) {
        if (set(unit, (unsigned[]){0, 1}, 2, point) != 0 || get(unit, (unsigned[]){3}, 1, &fuel) != 0)
            return 1;
        printf("%.17g\n", fuel);
    }
    return !unit;
}
#endif
