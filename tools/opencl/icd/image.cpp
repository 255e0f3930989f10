#include "tools/opencl/icd/image.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include "tools/opencl/icd/api.h"

namespace twinbed::opencl {
namespace {

constexpr std::string_view any_version = "TWINBED-AOCX ";
constexpr std::string_view this_version = "TWINBED-AOCX 1\n";

[[noreturn]] void refuse_image(const std::string& reason) {
    throw Error{CL_INVALID_BINARY, "this binary " + reason + ". Compile its .cl source with twinbed's aoc."};
}

Image::Kernel read_kernel(const nlohmann::json& program, const nlohmann::json& one) {
    Image::Kernel kernel{
        {one.at("name"), one.at("is_ndrange"), 1, one.at("lanes"), program.at("fmax"), program.at("interleaved")},
        {},
        one.at("has_barriers"),
        one.at("required_size"),
        one.at("private_bytes"),
        one.at("local_bytes"),
        one.at("arrays"),
        one.at("places")};
    for (const nlohmann::json& loop : one.at("loops")) {
        kernel.design.loops.push_back({loop.at("place"), loop.at("parent"), loop.at("unroll"), loop.at("ii"),
                                       loop.at("accumulating_ii"), loop.at("latency"), loop.at("cause")});
    }
    for (const nlohmann::json& given : one.at("arguments")) {
        kernel.arguments.push_back(
            {given.at("name"), given.at("type"), given.at("qualifiers"), given.at("space"), given.at("size")});
    }
    if (kernel.design.loops.size() > twinbed_most_loops || kernel.arguments.size() > twinbed_most_arguments)
        refuse_image("is damaged");
    return kernel;
}

}  // namespace

Image::Image(std::string file) : bytes(std::move(file)) {
    if (bytes.starts_with("\177ELF") || bytes.find(".acl.") != std::string::npos)
        refuse_image("looks like one of Intel's aoc, a bitstream or emulator object, which a twin cannot run");
    if (!bytes.starts_with(any_version))
        refuse_image("is neither a program of twinbed's aoc nor a bitstream that a twin could run");
    if (!bytes.starts_with(this_version)) refuse_image("comes from another version of twinbed");
    const std::size_t start = this_version.size() + sizeof "12345678";
    const std::string_view rest = std::string_view(bytes).substr(std::min(start, bytes.size()));
    const std::string sum =
        fmt::format("{:08x}\n", crc32_z(0, reinterpret_cast<const Bytef*>(rest.data()), rest.size()));
    const std::size_t length = rest.find('\n');
    if (length == std::string::npos || bytes.compare(this_version.size(), sum.size(), sum) != 0)
        refuse_image("is damaged or cut short");
    code_start = start + length + 1;
    try {
        const auto program = nlohmann::json::parse(rest.substr(0, length));
        board = program.at("board");
        for (const nlohmann::json& one : program.at("kernels")) kernels.push_back(read_kernel(program, one));
    } catch (const nlohmann::json::exception&) {
        refuse_image("is damaged");
    }
}

}  // namespace twinbed::opencl
