/* Making and freeing a context is two fifths of a short request, and upstream's driver does both while the client
 * waits. This one does them between requests, for the commonest kind: engine=auto, with passes and little else.
 * A context still serves one request only. */
#pragma once

#include <optional>

#include "server/toolchains/sinter-resident.h"

class PlainDriver {
  public:
    /* Gives the exit status; or nothing, having printed nothing, if the request is for upstream's driver. */
    std::optional<int> optimize(sinter::Flags flags, const llvm::MemoryBuffer &input, mlir::DialectRegistry &registry);
    /* Call it after each `optimize`, with the same flags in force. */
    void prepare_next(mlir::DialectRegistry &registry);

  private:
    std::vector<std::string> last_flags;
    std::vector<std::string> dialects; /* those that the passes of `last_flags` load, whatever the input */
    bool is_repeated = false;
    std::unique_ptr<mlir::MLIRContext> context; /* between requests, unused and made for `last_flags` */
};
