#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "tools/measure_gpu/fit.h"
#include "tools/measure_gpu/preset.h"
#include "tools/measure_gpu/preset_file.h"

namespace twinbed::measure_gpu {
namespace {

namespace fs = std::filesystem;

std::vector<Timing> copies_on_line(double overhead, double rate) {
    std::vector<Timing> copies;
    for (std::int64_t size = 1 << 14; size <= 1 << 26; size *= 2) copies.push_back({size, overhead + size / rate});
    return copies;
}

TEST(GpuFit, FindsAnExactLine) {
    const CopyCost cost = fit_copies(copies_on_line(2.75e-6, 12.4e9));
    EXPECT_NEAR(cost.overhead, 2.75e-6, 1e-12);
    EXPECT_NEAR(cost.rate, 12.4e9, 1e3);
}

TEST(GpuFit, NoiseInTheLargestCopyLeavesTheOverhead) {
    std::vector<Timing> copies = copies_on_line(2e-6, 10e9);
    copies.back().time *= 1.02;  // 134 us more
    EXPECT_NEAR(fit_copies(copies).overhead, 2e-6, 0.02e-6);
}

TEST(GpuFit, TheOverheadIsNeverNegative) {
    // Rates of 2 and 1 B/s. The slope s that minimises (2s - 1)^2 + (s - 1)^2 is 3/5.
    const CopyCost cost = fit_copies({{2, 1}, {4, 4}});
    EXPECT_EQ(cost.overhead, 0);
    EXPECT_DOUBLE_EQ(cost.rate, 5.0 / 3);
}

TEST(GpuFit, RefusesTimesThatFall) { EXPECT_THROW(fit_copies({{1000, 2e-6}, {2000, 1e-6}}), std::runtime_error); }

TEST(GpuFit, TheMedianIgnoresAnOutlier) {
    EXPECT_EQ(median({900, 1, 2}), 2);
    EXPECT_EQ(median({4, 900, 1, 2}), 3);
}

TEST(GpuFit, KnowsTheLanesOfEachFamily) {
    EXPECT_EQ(lanes_per_sm(6, 0), 64);   // P100
    EXPECT_EQ(lanes_per_sm(6, 1), 128);  // GTX 1080
    EXPECT_EQ(lanes_per_sm(7, 5), 64);   // T4
    EXPECT_EQ(lanes_per_sm(8, 0), 64);   // A100
    EXPECT_EQ(lanes_per_sm(8, 6), 128);  // A10
    EXPECT_EQ(lanes_per_sm(9, 0), 128);  // H100
}

TEST(GpuFit, TheLinkCarriesTheMeasuredRate) {
    // Gen3 x16 has 16 x 8 GT/s x 128/130 = 15.75 GB/s, and gen2 x16 has 16 x 5 GT/s x 8/10 = 8 GB/s.
    EXPECT_EQ(choose_link({}, 8.1e9), (Link{3, 16}));
    EXPECT_EQ(choose_link({}, 15.7e9), (Link{3, 16}));
    EXPECT_EQ(choose_link({}, 15.8e9), (Link{4, 16}));
    EXPECT_EQ(choose_link({}, 400e9), (Link{5, 16}));
    EXPECT_EQ(choose_link(Link{4, 8}, 13e9), (Link{4, 8}));
    EXPECT_EQ(choose_link(Link{1, 16}, 13e9), (Link{3, 16}));
    EXPECT_EQ(choose_link(Link{6, 16}, 100e9), (Link{5, 16}));
    EXPECT_EQ(choose_link(Link{3, 0}, 13e9), (Link{3, 16}));
}

/// A GPU with round numbers: 12.8 TFLOP/s and 1,024 GB/s at its peak.
struct GpuPreset : testing::Test {
    Device device{.name = "Round",
                  .major = 8,
                  .minor = 0,
                  .sms = 100,
                  .clock = 1e9,
                  .memory = std::int64_t{40} << 30,
                  .memory_clock = 1e9,
                  .memory_bus_bits = 4096,
                  .l2_size = 1 << 20,
                  .copy_engines = 3,
                  .bar1 = 256 << 20,
                  .link = Link{4, 8}};
    Measurements measured{.h2d = copies_on_line(3e-6, 12e9),
                          .d2h = copies_on_line(1.5e-6, 13e9),
                          .sgemm = {{1000, 1e-3}, {4000, 12.5e-3}},
                          .memory_rate = 768e9,
                          .l2_cycles = 204.6,
                          .call_time = 2e-6,
                          .launch_interval = 2.5e-6,
                          .launch_to_start = 4e-6,
                          .launch_to_sync = 7e-6};

    YAML::Node preset() const { return YAML::Load(preset_text(device, measured)); }

    double value(const char* group, const char* name, Unit unit) const {
        return parse_quantity(preset()[group][name].as<std::string>(), unit);
    }
};

TEST_F(GpuPreset, HoldsWhatTheDeviceReports) {
    EXPECT_EQ(preset()["twinbed"].as<int>(), 1);
    EXPECT_EQ(preset()["model"].as<std::string>(), "gpu");
    EXPECT_EQ(value("source", "sms", Unit::count), 100);
    EXPECT_EQ(value("source", "lanes", Unit::count), 64);
    EXPECT_EQ(value("source", "clock", Unit::frequency), 1e9);
    EXPECT_EQ(value("source", "memory", Unit::size), 40 * 0x1p30);
    EXPECT_EQ(value("source", "memory_bandwidth", Unit::byte_rate), 1024e9);
    EXPECT_EQ(value("source", "copy_engines", Unit::count), 3);
    EXPECT_EQ(value("source", "bar1", Unit::size), 256 * 0x1p20);
    EXPECT_EQ(value("source", "pcie_gen", Unit::count), 4);
    EXPECT_EQ(value("source", "pcie_lanes", Unit::count), 8);
    EXPECT_FALSE(preset()["assumed"]);
}

TEST_F(GpuPreset, HoldsWhatWasFitted) {
    EXPECT_EQ(value("fitted", "sgemm_efficiency", Unit::ratio), 0.8);  // 128 GFLOP in 12.5 ms
    EXPECT_EQ(value("fitted", "memory_efficiency", Unit::ratio), 0.75);
    EXPECT_EQ(value("fitted", "l2_latency", Unit::cycles), 205);
    EXPECT_EQ(value("fitted", "h2d_overhead", Unit::time), 3e-6);
    EXPECT_EQ(value("fitted", "h2d_rate", Unit::byte_rate), 12e9);
    EXPECT_EQ(value("fitted", "d2h_overhead", Unit::time), 1.5e-6);
    EXPECT_EQ(value("fitted", "d2h_rate", Unit::byte_rate), 13e9);
    EXPECT_EQ(value("fitted", "call_time", Unit::time), 2e-6);
    EXPECT_EQ(value("fitted", "launch_interval", Unit::time), 2.5e-6);
    EXPECT_EQ(value("fitted", "launch_latency", Unit::time), 4e-6);
    EXPECT_EQ(value("fitted", "sync_latency", Unit::time), 3e-6);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "12500.00      10.24", preset_text(device, measured));
}

TEST_F(GpuPreset, MarksGuessesAsAssumed) {
    device.major = 99;
    device.memory_clock = 0;
    device.link.reset();
    device.bar1.reset();
    EXPECT_EQ(value("assumed", "lanes", Unit::count), 128);
    EXPECT_EQ(value("assumed", "memory_bandwidth", Unit::byte_rate), 768e9);
    EXPECT_EQ(value("assumed", "pcie_gen", Unit::count), 3);
    for (const char* name : {"lanes", "memory_bandwidth", "pcie_gen", "bar1"}) EXPECT_FALSE(preset()["source"][name]);
}

TEST_F(GpuPreset, StaysWithinTheModelsRanges) {
    measured.sgemm.back().time = 9e-3;
    measured.launch_to_sync = 3.9e-6;
    EXPECT_EQ(value("fitted", "sgemm_efficiency", Unit::ratio), 1);
    EXPECT_EQ(value("fitted", "sync_latency", Unit::time), 0);
}

TEST_F(GpuPreset, AnyNameStaysInsideTheTitle) {
    device.name = "A \"B\" \\n #1: {x}\nextra: 1\r\t";
    EXPECT_EQ(preset()["title"].as<std::string>(), device.name + ", as measured");
    EXPECT_EQ(preset().size(), 5);
}

struct GpuPresetFile : testing::Test {
    fs::path folder = fs::temp_directory_path() / ("twinbed-preset-" + std::to_string(getpid()));
    fs::path file = folder / "gpu.yaml";

    void SetUp() override { fs::create_directory(folder); }
    void TearDown() override { fs::remove_all(folder); }

    std::string content() const {
        std::ifstream stream(file);
        return {std::istreambuf_iterator<char>(stream), {}};
    }
    auto files() const { return std::distance(fs::directory_iterator(folder), {}); }
};

TEST_F(GpuPresetFile, IsReplacedOnlyOnRequest) {
    check_destination(file, false);
    write_preset(file, "first", false);
    EXPECT_THROW(check_destination(file, false), InputError);
    EXPECT_THROW(write_preset(file, "second", false), std::runtime_error);
    EXPECT_EQ(content(), "first");
    check_destination(file, true);
    write_preset(file, "third", true);
    EXPECT_EQ(content(), "third");
    EXPECT_EQ(files(), 1);
}

TEST_F(GpuPresetFile, NeedsAPlainFileInAFolderThatExists) {
    EXPECT_THROW(check_destination(folder, true), InputError);
    EXPECT_THROW(check_destination("", true), InputError);
    EXPECT_THROW(check_destination(folder / "missing/gpu.yaml", true), InputError);
}

}  // namespace
}  // namespace twinbed::measure_gpu
