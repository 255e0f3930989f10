#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>

#include "models/core/error.h"
#include "tools/measure_gpu/cuda/device.h"
#include "tools/measure_gpu/cuda/measure.h"
#include "tools/measure_gpu/preset.h"
#include "tools/measure_gpu/preset_file.h"
#include "tools/measure_gpu/report.h"

namespace twinbed::measure_gpu {
namespace {

struct Options {
    std::string file;
    int device = 0;
    bool overwrite = false;
};

void measure_into_file(const Options& options) {
    check_destination(options.file, options.overwrite);
    const Device device = open_device(options.device);
    std::cerr << "Measuring " << in_quotes(device.name) << ". Nothing else should be using it.\n";
    const Measurements measured = measure(device);
    std::cout << report(device, measured) << std::flush;
    write_preset(options.file, preset_text(device, measured), options.overwrite);
    std::cout << "\nWrote the preset. Use it with: --set gpu=" << options.file << "\n";
}

int run_program(int count, char** values) {
    CLI::App app("Measures an NVIDIA GPU of this machine, and writes a preset for twinbed", "twinbed-measure-gpu");
    Options options;
    app.add_option("FILE", options.file, "The preset to write, such as my-gpu.yaml")->required();
    app.add_option("--device", options.device, "Which GPU, as CUDA counts them; by default 0")->type_name("N");
    app.add_flag("--overwrite", options.overwrite, "Replace the file if it exists");
    try {
        app.parse(count, values);
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::ParseError& error) {
        throw InputError(error.what() + std::string("; see --help"));
    }
    measure_into_file(options);
    return 0;
}

}  // namespace
}  // namespace twinbed::measure_gpu

int main(int argc, char** argv) {
    // Neither a closed pipe nor a size limit may end the program halfway through the preset.
    for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
    try {
        return twinbed::measure_gpu::run_program(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "twinbed-measure-gpu: " << error.what() << "\n";
        return dynamic_cast<const twinbed::InputError*>(&error) ? 2 : 1;
    }
}
