#include "platforms/inputs.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "models/core/error.h"
#include "models/core/quantity.h"

namespace twinbed {
namespace {

std::set<std::filesystem::path> inputs_so_far;

[[noreturn]] void refuse_to_read(const std::filesystem::path& file, int error) {
    if (error == EMFILE || error == ENFILE)
        throw std::system_error(error, std::generic_category(), "cannot read " + file.string());
    if (error == EISDIR)
        throw InputError(fmt::format("cannot read '{}', which is a folder; name a file", file.string()));
    throw InputError(fmt::format("cannot read '{}' ({}); check its {}", file.string(),
                                 std::generic_category().message(error), error == EACCES ? "permissions" : "path"));
}

}  // namespace

std::filesystem::path locate_input(const std::filesystem::path& folder, const std::filesystem::path& name) {
    const char* root = std::getenv(input_root_variable);
    std::filesystem::path path = root && name.is_absolute() ? root / name.relative_path() : folder / name;
    inputs_so_far.insert(path);
    return path;
}

const std::set<std::filesystem::path>& located_inputs() { return inputs_so_far; }

std::int64_t size_of_input(const std::filesystem::path& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error == std::errc::not_supported) {
        throw InputError(
            fmt::format("cannot read '{}', which is a pipe or a device; save it as a regular file", file.string()));
    }
    if (error) refuse_to_read(file, error.value());
    if (!std::ifstream(file)) refuse_to_read(file, errno);
    return static_cast<std::int64_t>(size);
}

std::string read_small_input(const std::filesystem::path& file, std::int64_t most) {
    // A plain open() would wait for ever for a pipe's writer. That gets a moment to come, and then any time to write.
    constexpr int moment_in_ms = 500;
    pollfd input{open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), POLLIN, 0};
    if (input.fd < 0) refuse_to_read(file, errno);
    poll(&input, 1, moment_in_ms);
    fcntl(input.fd, F_SETFL, 0);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fdopen(input.fd, "rb"), std::fclose);
    std::string bytes;
    std::string chunk(1 << 14, '\0');
    while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
        if (std::ssize(bytes.append(chunk, 0, size)) <= most) continue;
        throw InputError(fmt::format("'{}' is larger than the limit of {}; is it the right file?", file.string(),
                                     format_size(most)));
    }
    if (std::ferror(stream.get()) != 0) refuse_to_read(file, errno);
    if (std::error_code gone; bytes.empty() && std::filesystem::is_fifo(file, gone))
        throw InputError(fmt::format("nothing came from the pipe '{}'; save it as a regular file", file.string()));
    return bytes;
}

}  // namespace twinbed
