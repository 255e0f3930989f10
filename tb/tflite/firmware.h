#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tb/tflite/cache.h"

// Turns a TensorFlow Lite model into firmware for the MCU.
//
// The firmware talks by semihosting. It reads its input tensor from "input.bin", or takes zeros if it cannot open that,
// runs the model once, and writes the output tensor to "output.bin". Between "Program start." and "Program finish." it
// prints what MLonMCU's firmware does, and "# Layer<N> Cycles: <count>" for each layer, from 0 on.

namespace twinbed::tflite {

enum class Accelerator { none, vanilla, qvanilla, qvanilla_timed };

/// What the firmware is built for.
struct Target {
    struct Region {
        std::uint32_t start = 0;
        std::int64_t size = 0;
    };

    Region rom;
    Region ram;
    Accelerator accelerator = Accelerator::none;
    std::uint32_t accelerator_base = 0;
    std::vector<int> kept_on_cpu{};  ///< layers that the user does not want offloaded
    std::string optimization = "3";  ///< what follows -O: 0 to 3, or s
};

struct Layer {
    std::string operation;  ///< such as "CONV_2D"
    std::string shape;      ///< for people, such as "28x28x1 -> 28x28x4, 3x3 SAME"
    std::int64_t macs = 0;
    bool offloaded = false;
    std::string why_on_cpu{};  ///< for each convolution that is not offloaded, such as "its stride is 2"
};

struct Firmware {
    std::filesystem::path elf;                   ///< in the cache
    std::vector<std::filesystem::path> sources;  ///< there too, with names that differ; enough to build it again
    bool was_cached = false;
    std::vector<Layer> layers;
    std::int64_t input_size = 0;
    std::string input_type;  ///< for people, such as "49x10x1 int8"
    std::int64_t output_size = 0;
    std::int64_t arena_size = 0;
};

/// Adds the sources of a .tflite file, and returns all that is known before they are built. Throws InputError for a
/// model that is damaged, has something that is not supported, or does not fit.
Firmware translate_model(std::span<const char> file, const Target& target, Sources& sources);

/// Also builds them. Throws InputError, also if the compiler is missing.
Firmware build_firmware(const std::filesystem::path& model, const Target& target);

/// Builds a shipped C file that needs no model, and returns its ELF. Throws InputError.
std::filesystem::path build_program(const std::string& name, Sources generated, const Target& target);

}  // namespace twinbed::tflite
