/* Embeds the device code that pyra_embed_fatbin() built for this target. Include it once. */
#include PYRA_FATBIN

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        ".globl pyra_fatbin\n"
        ".hidden pyra_fatbin\n"
        "pyra_fatbin: .incbin \"" PYRA_FATBIN_PATH "\"\n"
        ".popsection");

extern const unsigned char pyra_fatbin[] __attribute__((visibility("hidden")));

static const int pyra_fatbin_architectures[] = {PYRA_FATBIN_ARCHITECTURES, 0};
