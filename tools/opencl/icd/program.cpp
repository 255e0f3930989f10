#include "tools/opencl/icd/program.h"

#include <algorithm>
#include <fstream>

#include <unistd.h>

#include "models/core/text.h"
#include "tb/os/process.h"
#include "tb/os/whole_file.h"

namespace twinbed::opencl {
namespace {

cl_program create_from_source(cl_context context, cl_uint count, const char** strings, const std::size_t* lengths) {
    const auto program = create<Program>();
    program->context = look_up<Context>(context);
    require(count > 0 && strings, CL_INVALID_VALUE);
    std::string& source = program->source.emplace();
    for (cl_uint number = 0; number < count; ++number) {
        require(strings[number] != nullptr, CL_INVALID_VALUE);
        source.append(strings[number], lengths && lengths[number] > 0 ? lengths[number] : std::strlen(strings[number]));
    }
    return hand_out(program);
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
    const auto program = create<Program>();
    program->context = look_up<Context>(context);
    check_devices(count, devices);
    require(count > 0 && lengths && binaries, CL_INVALID_VALUE);
    const auto report = [&](cl_int status) { std::fill_n(statuses, statuses ? count : 0, status); };
    report(CL_INVALID_VALUE);
    require(lengths[0] > 0 && binaries[0], CL_INVALID_VALUE);
    report(CL_INVALID_BINARY);
    program->image.emplace(std::string(reinterpret_cast<const char*>(binaries[0]), lengths[0]));
    report(CL_SUCCESS);
    return hand_out(program);
}

/// At spaces, except inside quotes.
std::vector<std::string> split_options(const std::string& options) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (const char letter : options) {
        if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
            quote = quote == 0 ? letter : '\0';
        } else if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

/// Intel's runtime has no compiler, but hosts such as PyOpenCL's expect one. Returns the .aocx, or nothing.
std::string compile(Program& program) {
    std::string name = std::filesystem::temp_directory_path() / "twinbed-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, CL_OUT_OF_HOST_MEMORY);
    const std::filesystem::path folder = name;
    const std::shared_ptr<void> clean_up(nullptr, [&](void* /*nothing*/) {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    });
    // Part of a source might still compile.
    require((std::ofstream(folder / "source.cl") << program.source->c_str() << std::endl).good(), CL_OUT_OF_RESOURCES);
    std::vector<std::string> words = split_options(program.options);
    words.insert(words.begin(), {built("bin/aoc"), folder / "source.cl", "-I.", "-o", folder / "program.aocx"});
    words.push_back("-fdebug-prefix-map=" + name + "/=");  // or a fault would name a folder that has gone
    exit_status_of(start_process({.words = words, .errors = folder / "log", .keeps_output = true}));
    program.log = replace_all(read_whole_file(folder / "log").value_or(""), name + "/", "");
    return read_whole_file(folder / "program.aocx").value_or("");
}

void build_program(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                   void (*notify)(cl_program, void*), void* data) {
    const auto program = look_up<Program>(handle);
    check_devices(count, devices);
    require(notify || !data, CL_INVALID_VALUE);
    require(program->kernels == 0, CL_INVALID_OPERATION);
    program->options = options ? options : "";
    if (notify) driver().callbacks.emplace_back([=] { notify(handle, data); });
    if (program->source) {
        program->status = CL_BUILD_ERROR;
        program->runner.stop();
        program->image.reset();
        std::string file = compile(*program);
        const bool is_misused = program->log.starts_with("aoc: error: there is no option");
        require(!file.empty(), is_misused ? CL_INVALID_BUILD_OPTIONS : CL_BUILD_PROGRAM_FAILURE);
        program->image.emplace(std::move(file));
    }
    program->status = CL_BUILD_SUCCESS;
}

Info program_info(cl_program handle, cl_program_info name) {
    const auto program = look_up<Program>(handle);
    switch (name) {
        case CL_PROGRAM_REFERENCE_COUNT: return program->references;
        case CL_PROGRAM_CONTEXT: return program->context->handle();
        case CL_PROGRAM_NUM_DEVICES: return 1U;
        case CL_PROGRAM_DEVICES: return the_device();
        case CL_PROGRAM_SOURCE: return program->source.value_or("");
        case CL_PROGRAM_BINARY_SIZES: return program->image ? program->image->bytes.size() : 0;
        case CL_PROGRAM_NUM_KERNELS: return program->executable().kernels.size();
        case CL_PROGRAM_KERNEL_NAMES: {
            std::vector<std::string> names;
            for (const Image::Kernel& kernel : program->executable().kernels) names.push_back(kernel.design.kernel);
            return join(names, ";");
        }
        default: throw Error{CL_INVALID_VALUE};
    }
}

/// For the binaries, `value` holds pointers to the caller's memory.
void give_program_info(cl_program handle, cl_program_info name, std::size_t room, void* value, std::size_t* size) {
    if (name != CL_PROGRAM_BINARIES) return program_info(handle, name).give(room, value, size);
    const auto program = look_up<Program>(handle);
    require(!value || room >= sizeof(char*), CL_INVALID_VALUE);
    if (size) *size = sizeof(char*);
    char* const target = value ? *static_cast<char**>(value) : nullptr;
    if (target && program->image) program->image->bytes.copy(target, std::string::npos);
}

Info build_info(cl_program handle, cl_device_id device, cl_program_build_info name) {
    const auto program = look_up<Program>(handle);
    check_device(device);
    switch (name) {
        case CL_PROGRAM_BUILD_STATUS: return program->status;
        case CL_PROGRAM_BUILD_OPTIONS: return program->options;
        case CL_PROGRAM_BUILD_LOG: return program->log;
        case CL_PROGRAM_BINARY_TYPE:
            return program->image ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : CL_PROGRAM_BINARY_TYPE_NONE;
        default: throw Error{CL_INVALID_VALUE};
    }
}

}  // namespace

void add_program_calls(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = entry<create_from_source>;
    table.clCreateProgramWithBinary = entry<create_from_binary>;
    table.clBuildProgram = entry<build_program>;
    table.clGetProgramInfo = entry<give_program_info>;
    table.clGetProgramBuildInfo = entry<build_info>;
    table.clRetainProgram = entry<retain<Program>>;
    table.clReleaseProgram = entry<release<Program>>;
}

}  // namespace twinbed::opencl
