/* Keeps a team's own mlir-opt resident under sinterd. Include this file, and in main change
 *
 *     mlir::MlirOptMain(argc, argv, "my tool", registry)    to    sinter::MlirOptMain(argc, argv, "my tool", registry)
 *
 * There is nothing to link, and from a shell the tool behaves as before. Each request gets a new MLIRContext and new
 * passes, so nothing of it outlives it, provided that the passes keep no mutable globals, as MLIR asks anyway. */
#pragma once

#include <stdint.h>

/* The daemon sets this variable to the version of the protocol below, and opens a stream socket as descriptor 3.
 * 1. The tool writes SINTER_RESIDENT_READY there.
 * 2. The daemon fills standard input, which is a file, and sends a SinterResidentRequest.
 * 3. The tool writes to standard output and error, and sends its exit status as one byte. Then 2 again. */
#define SINTER_RESIDENT_VARIABLE "SINTER_RESIDENT"
#define SINTER_RESIDENT_VERSION "1"
enum { SINTER_RESIDENT_SOCKET = 3, SINTER_RESIDENT_READY = 'R' };

/* Standard input holds the words and then the IR. Each word ends in a NUL. The first is the IR's name; the rest are
 * flags for this request only. */
typedef struct SinterResidentRequest {
    uint64_t words_length, input_length;
} SinterResidentRequest;

#ifdef __cplusplus

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>
#include <vector>

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/Support/StorageUniquer.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

namespace sinter {

using Flags = llvm::ArrayRef<const char *>;

/* The work of each request. Its flags are in force during both calls. */
struct Responder {
    virtual ~Responder() = default;
    /* Gives the exit status. */
    virtual int answer(Flags, std::unique_ptr<llvm::MemoryBuffer> input, mlir::DialectRegistry &registry) {
        return mlir::asMainReturnCode(mlir::MlirOptMain(llvm::outs(), std::move(input), registry,
                                                        mlir::MlirOptMainConfig::createFromCLOptions()));
    }
    /* Once the daemon has the answer. It may print nothing. */
    virtual void after_answer(mlir::DialectRegistry &) {}
};

namespace detail {

inline bool read_exactly(int descriptor, void *data, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = ::read(descriptor, static_cast<char *>(data) + done, length - done);
        if (count > 0)
            done += static_cast<size_t>(count);
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

inline bool send(unsigned char byte) { return ::write(SINTER_RESIDENT_SOCKET, &byte, 1) == 1; }

/* LLVM keeps the values of flags in globals. The daemon sends here only those that this undoes in full, and starts
 * another process for any other. */
inline void forget(Flags flags) {
    for (llvm::StringRef flag : flags)
        if (llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(flag.ltrim('-').split('=').first))
            option->reset();
}

/* A context that starts with no threads still locks its tables of types and attributes, and keeps a copy of each for
 * the thread. Giving it threads later undoes this. */
inline void drop_locks(mlir::MLIRContext *context, mlir::BuiltinDialect *) {
    if (context->isMultithreadingEnabled()) return;
    context->getAttributeUniquer().disableMultithreading();
    context->getTypeUniquer().disableMultithreading();
    context->getAffineUniquer().disableMultithreading();
}

/* False when the daemon has no more requests. */
inline bool answer_request(const char *program, mlir::DialectRegistry &registry, Responder &responder) {
    SinterResidentRequest request;
    if (!read_exactly(SINTER_RESIDENT_SOCKET, &request, sizeof request)) return false;
    std::string words(request.words_length, '\0');
    if (!read_exactly(STDIN_FILENO, &words[0], words.size())) return false;
    auto input = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(request.input_length, words.c_str());
    if (!input || !read_exactly(STDIN_FILENO, input->getBufferStart(), request.input_length)) return false;

    std::vector<const char *> arguments = {program};
    for (size_t end = words.find('\0'); end + 1 < words.size(); end = words.find('\0', end + 1))
        arguments.push_back(&words[end + 1]);
    bool is_understood =
        llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "", &llvm::errs());
    Flags flags = Flags(arguments).drop_front();
    int status = is_understood ? responder.answer(flags, std::move(input), registry) : EXIT_FAILURE;
    llvm::outs().flush();
    std::fflush(nullptr);
    if (!send(static_cast<unsigned char>(status))) return false;
    if (is_understood) responder.after_answer(registry);
    forget(flags);
    return true;
}

} // namespace detail

/* For a main that has called mlir::registerAndParseCLIOptions itself. */
inline mlir::LogicalResult MlirOptMain(int argc, char **argv, llvm::StringRef input_name, llvm::StringRef output_name,
                                       mlir::DialectRegistry &registry, Responder &&responder = Responder()) {
    const char *version = std::getenv(SINTER_RESIDENT_VARIABLE);
    if (!version || llvm::StringRef(version) != SINTER_RESIDENT_VERSION)
        return mlir::MlirOptMain(argc, argv, input_name, output_name, registry);
    llvm::InitLLVM crash_reports(argc, argv);
    registry.addExtension(detail::drop_locks);
    if (!detail::send(SINTER_RESIDENT_READY)) return mlir::failure();
    while (detail::answer_request(argv[0], registry, responder)) continue;
    return mlir::success();
}

inline mlir::LogicalResult MlirOptMain(int argc, char **argv, llvm::StringRef tool_name,
                                       mlir::DialectRegistry &registry, Responder &&responder = Responder()) {
    auto names = mlir::registerAndParseCLIOptions(argc, argv, tool_name, registry);
    return sinter::MlirOptMain(argc, argv, names.first, names.second, registry, std::move(responder));
}

} // namespace sinter

#endif
