/* An upload named .tns. Its content may also make it JSON, compressed or an archive. */
#include "tests/fuzz/tensor_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_tensor_file((Text){(const char *)data, size}, "a.tns");
    return 0;
}
