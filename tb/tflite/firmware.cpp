#include "tb/tflite/firmware.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "platforms/inputs.h"
#include "platforms/library.h"
#include "tb/os/whole_file.h"
#include "tb/tflite/arena.h"
#include "tb/tflite/cache.h"
#include "tb/tflite/checks.h"
#include "tb/tflite/compiler.h"
#include "tb/tflite/emitter.h"
#include "tb/tflite/layers.h"
#include "tb/tflite/reader.h"

namespace twinbed::tflite {
namespace {

/// For the stack, which is deepest at -O0, and the firmware's few variables.
constexpr std::int64_t ram_reserve = 4096;

/// No more of a region than this is used, however large it is.
constexpr std::int64_t max_region_use = 1 << 30;

std::string load_model_file(const std::filesystem::path& path) {
    if (size_of_input(path) > max_file_size) {
        throw InputError(fmt::format("the file is larger than {} MiB; use a smaller model", max_file_size >> 20));
    }
    std::optional<std::string> bytes = read_whole_file(path);
    if (!bytes) throw InputError("the file cannot be read; give the path of a .tflite file");
    return std::move(*bytes);
}

/// With those that every firmware has.
Sources load_shipped_sources(std::vector<std::string> names) {
    names.insert(names.end(), {"link.ld", "semihosting.c", "semihosting.h", "start.c"});
    Sources sources;
    for (const std::string& name : names) {
        const std::filesystem::path path = data_folder() / "tb/firmware" / name;
        const std::optional<std::string> text = read_whole_file(path);
        if (!text)
            throw InputError(Location{path.string()}, "the file cannot be read; restore it from twinbed's sources");
        sources[name] = *text;
    }
    return sources;
}

std::int64_t usable_size(const Target::Region& region) { return std::min(region.size, max_region_use); }

std::vector<LayerCode> write_layers(const Model& model, const Target& target, std::string& constants_file) {
    std::vector<LayerCode> layers;
    for (int index = 0; index < std::ssize(model.operators); ++index) {
        layers.push_back(write_layer({model, index}, target, constants_file));
        // After each layer, since layers that share weights can make far more constants than the file has bytes.
        if (std::ssize(constants_file) <= usable_size(target.rom)) continue;
        throw InputError(
            fmt::format("the model does not fit in ROM: its constants up to layer {} take {} bytes of {}; "
                        "enlarge the ROM, or use a smaller model",
                        index, group_digits(std::ssize(constants_file)), group_digits(usable_size(target.rom))));
    }
    return layers;
}

void check_ram(const Firmware& firmware, const Target& target) {
    const std::int64_t counters = std::ssize(firmware.layers) * 8;
    const std::int64_t needed = firmware.arena_size + counters + ram_reserve;
    if (needed <= usable_size(target.ram)) return;
    const bool offloads = std::ranges::any_of(firmware.layers, &Layer::offloaded);
    throw InputError(fmt::format(
        "the model does not fit in RAM: its tensors and the stack take {} bytes of {}; enlarge the RAM, or {}",
        group_digits(needed), group_digits(usable_size(target.ram)),
        offloads ? "keep large convolutions on the CPU" : "use a smaller model"));
}

std::string memory_script(const Target& target) {
    return fmt::format(
        "MEMORY {{\n    rom (rx) : ORIGIN = {:#x}, LENGTH = {:#x}\n    ram (rw) : ORIGIN = {:#x}, LENGTH = {:#x}\n}}\n",
        target.rom.start, target.rom.size, target.ram.start, target.ram.size);
}

}  // namespace

Firmware translate_model(std::span<const char> file, const Target& target, Sources& sources) {
    const Model model = read_model(file);
    check_model(model);
    const std::vector<LayerCode> layers = write_layers(model, target, sources["constants.bin"]);
    Firmware firmware;
    std::vector<std::int64_t> scratch_sizes;
    for (const LayerCode& code : layers) {
        firmware.layers.push_back(code.layer);
        scratch_sizes.push_back(code.scratch_size);
    }
    const Arena arena = plan_arena(model, scratch_sizes);
    const Tensor& input = model.tensors[model.input];
    firmware.input_size = input.size();
    firmware.input_type = describe(input.shape) + " " + describe(input.type);
    if (input.is_int8())
        firmware.input_type +=
            fmt::format(" with the scale {} and the zero point {}", input.scale(), input.zero_points[0]);
    for (const int output : model.outputs) firmware.output_size += model.tensors[output].size();
    firmware.arena_size = arena.size;
    check_ram(firmware, target);
    sources["model.c"] = emit_model(model, layers, arena);
    sources["memory.ld"] = memory_script(target);
    return firmware;
}

Firmware build_firmware(const std::filesystem::path& model, const Target& target) {
    return located_at(Location{model.string()}, [&] {
        const std::string file = load_model_file(model);
        Sources sources =
            load_shipped_sources({"arithmetic.h", "drivers.h", "kernels.h", "main.c", "model.h", "typed_kernels.h"});
        Firmware firmware = translate_model(file, target, sources);

        const Compiler compiler(target.optimization, "main.c model.c");
        sources["build.sh"] = compiler.script();
        const Build build = build_cached(sources, compiler);
        firmware.elf = build.folder / elf_name;
        firmware.was_cached = build.was_cached;
        for (const auto& [name, bytes] : sources) firmware.sources.push_back(build.folder / name);
        return firmware;
    });
}

std::filesystem::path build_program(const std::string& name, Sources generated, const Target& target) {
    generated.merge(load_shipped_sources({name}));
    generated["memory.ld"] = memory_script(target);
    return build_cached(generated, Compiler(target.optimization, name)).folder / elf_name;
}

}  // namespace twinbed::tflite
