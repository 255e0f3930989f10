#include "tools/measure_gpu/report.h"

#include <fmt/core.h>

#include "tools/measure_gpu/fit.h"

namespace twinbed::measure_gpu {
namespace {

std::string device_lines(const Device& device) {
    const std::string link = device.link ? fmt::format("gen{} x{}", device.link->gen, device.link->lanes) : "unknown";
    return fmt::format("{}, compute capability {}.{}\n", in_quotes(device.name), device.major, device.minor) +
           fmt::format("{} SMs at {:.0f} MHz, {} KiB of L2, {} bits of memory at {:.0f} MHz, PCIe {}\n", device.sms,
                       device.clock / 1e6, device.l2_size >> 10, device.memory_bus_bits, device.memory_clock / 1e6,
                       link);
}

std::string copy_table(std::string_view title, const std::vector<Timing>& copies) {
    const CopyCost cost = fit_copies(copies);
    std::string text = fmt::format("\n{:>18} {:>12} {:>10} {:>14}\n", title, "us", "GB/s", "error of fit");
    for (const auto [size, time] : copies) {
        text += fmt::format("{:>14} KiB {:12.2f} {:10.2f} {:+13.1f}%\n", size >> 10, time * 1e6,
                            static_cast<double>(size) / time / 1e9, (cost.time(size) / time - 1) * 100);
    }
    return text;
}

std::string sgemm_table(const std::vector<Timing>& products) {
    std::string text = fmt::format("\n{:>18} {:>12} {:>10}\n", "square SGEMM", "us", "TFLOP/s");
    for (const Timing& product : products) {
        text += fmt::format("{:>18} {:12.2f} {:10.2f}\n", product.size, product.time * 1e6, sgemm_rate(product) / 1e12);
    }
    return text;
}

std::string figure(std::string_view name, double value, std::string_view unit) {
    return fmt::format("{:<34} {:8.2f} {}\n", name, value, unit);
}

}  // namespace

std::string report(const Device& device, const Measurements& measured) {
    std::string text = device_lines(device);
    text += copy_table("host to device", measured.h2d);
    text += copy_table("device to host", measured.d2h);
    text += sgemm_table(measured.sgemm) + "\n";
    text += figure("memory, read and written", measured.memory_rate / 1e9, "GB/s");
    text += figure("dependent load from L2", measured.l2_cycles, "cycles");
    text += figure("one launch call", measured.call_time * 1e6, "us");
    text += figure("empty kernels, back to back", measured.launch_interval * 1e6, "us");
    text += figure("launch to the kernel's start", measured.launch_to_start * 1e6, "us");
    text += figure("launch to the end of a wait", measured.launch_to_sync * 1e6, "us");
    return text;
}

std::string in_quotes(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        const bool printable = c >= ' ' && c <= '~';
        quoted += printable ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
    return quoted + '"';
}

}  // namespace twinbed::measure_gpu
