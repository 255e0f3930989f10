#include <sstream>

#include <fmt/core.h>

#include "models/core/text.h"
#include "models/mcu/accelerator.h"
#include "platforms/inputs.h"
#include "platforms/library.h"
#include "tb/os/whole_file.h"
#include "tb/output/csv.h"
#include "tb/output/table.h"
#include "tb/tflite/firmware.h"
#include "tb/workloads/mcu/firmware_step.h"

namespace twinbed::mcu {
namespace {

class Infer final : public FirmwareStep {
public:
    using FirmwareStep::FirmwareStep;

private:
    inline static const std::vector<std::string> accelerators{"none", "vanilla", "qvanilla",
                                                              "qvanilla-timed"};  // as tflite has them

    Param<std::string> file{this, "file", "", "The model, a .tflite file"};
    Param<std::string> example{
        this, "example", "auto",
        "The shipped model that runs without one; by default that which the accelerator can take",
        one_of({"auto", "int8", "float"})};
    Param<std::string> accelerator{this, "accelerator", "none", "What the convolutions are offloaded to",
                                   one_of(accelerators)};
    Param<std::string> input{this, "input", "", "The input tensor, raw and in the model's own type; by default zeros"};
    Param<std::string> on_cpu{this, "on_cpu", "",
                              "Layers that are not to be offloaded, by their numbers, such as '0 3'"};
    Param<std::string> optimization{this, "optimization", "3", "What follows the compiler's -O",
                                    one_of({"0", "1", "2", "3", "s"})};
    Param<std::string> remark{this, "remark", "", "Text for the summary, such as a figure to compare with"};
    Detail arena{this, "ram.arena", Unit::size, "Of the zeroed data, that which holds the tensors"};

    tflite::Firmware firmware;
    std::deque<Detail> layer_cycles;
    Descriptor output;
    std::vector<std::pair<std::function<void(std::string_view)>, std::string>> kept;  // for the user
    std::function<void(std::string_view)> write_output;
    std::function<void(std::string_view)> write_layers;

    void prepare() override {
        const tflite::Target target = choose_target();
        if (lab->purpose() == Lab::Purpose::describe) return;  // which needs no compiler
        const bool takes_float = *example == "auto" ? *accelerator == "vanilla" : *example == "float";
        const std::filesystem::path shipped =
            data_folder() / "tb/firmware/models" / (takes_float ? "example-float.tflite" : "example-int8.tflite");
        firmware = tflite::build_firmware(file->empty() ? shipped : std::filesystem::path(*file), target);
        for (const int layer : target.kept_on_cpu) {
            if (layer >= std::ssize(firmware.layers))
                on_cpu.refuse(
                    fmt::format("the model has no layer {}; they go from 0 to {}", layer, firmware.layers.size() - 1));
        }
        load(firmware.elf, &built_layout());
        semihost.files.give("input.bin",
                            make_memory_file(input->empty() ? std::string(firmware.input_size, '\0') : read_input()));
        output = make_memory_file();
        semihost.files.give("output.bin", Descriptor(dup(*output)));
        write_output = add_file("output.bin");
        write_layers = add_file("layers.csv");
        kept.emplace_back(add_file(firmware.elf.filename()), read_whole_file(firmware.elf).value_or(""));
        for (const std::filesystem::path& source : firmware.sources)
            kept.emplace_back(add_file(source.filename()), read_whole_file(source).value_or(""));
        for (std::size_t number = 0; number < firmware.layers.size(); ++number)
            layer_cycles.emplace_back(this, fmt::format("layer.{}.cycles", number), Unit::cycles,
                                      firmware.layers[number].operation);
    }

    tflite::Target choose_target() {
        tflite::Target target = target_for(find_mcu().map(built_layout()));
        target.accelerator =
            static_cast<tflite::Accelerator>(std::ranges::find(accelerators, *accelerator) - accelerators.begin());
        if (target.accelerator != tflite::Accelerator::none)
            target.accelerator_base = find_accelerator().extent().start;
        target.optimization = *optimization;
        std::istringstream numbers(replace_all(*on_cpu, ",", " "));
        for (std::string number; numbers >> number;)
            target.kept_on_cpu.push_back(static_cast<int>(
                std::min<std::uint64_t>(on_cpu.blamed_for([&] { return parse_unsigned(number); }), INT32_MAX)));
        return target;
    }

    const Accelerator& find_accelerator() {
        for (const Peripheral* peripheral : find_mcu().bus().peripherals()) {
            const auto* found = dynamic_cast<const Accelerator*>(peripheral);
            if (found && found->variant.is_quantized == (*accelerator != "vanilla") &&
                found->variant.has_status == (*accelerator == "qvanilla-timed"))
                return *found;
        }
        accelerator.refuse(fmt::format("{} has no such accelerator; connect an mcu.{} to its bus", find_mcu().path(),
                                       replace_all(*accelerator, "-", "_")));
    }

    std::string read_input() const {
        const std::int64_t size = input.blamed_for([&] { return size_of_input(*input); });
        if (size != firmware.input_size)
            input.refuse(
                fmt::format("'{}' has {} bytes, but the model's input, {}, has {}; give the raw tensor in that type",
                            *input, size, firmware.input_type, firmware.input_size));
        return read_whole_file(*input).value_or("");
    }

    void report_more() override {
        arena.set(firmware.arena_size);
        for (const auto& [write, contents] : kept) write(contents);
        std::string tensor(firmware.output_size, '\0');
        if (pread(*output, tensor.data(), tensor.size(), 0) == firmware.output_size) write_output(tensor);
        report_layers();
        if (!remark->empty()) lab->show("To compare", wrap(*remark, 2));
    }

    void report_layers() {
        Table table({">", "", "", ">MACs", ">cycles", ">", ">per MAC", ""});
        std::string csv = "layer,operation,shape,macs,cycles,offloaded,why_on_cpu\n";
        for (std::size_t number = 0; number < firmware.layers.size(); ++number) {
            const tflite::Layer& layer = firmware.layers[number];
            const std::optional<double> cycles = semihost.output.figure(fmt::format("Layer{} Cycles", number));
            if (!cycles) continue;
            layer_cycles[number].set(*cycles);
            csv += fmt::format("{},{},{},{},{},{:d},{}\n", number, layer.operation, csv_text(layer.shape), layer.macs,
                               *cycles, layer.offloaded, csv_text(layer.why_on_cpu));
            const bool has_macs = layer.macs > 0;
            table.add({std::to_string(number), layer.operation, layer.shape, has_macs ? group_digits(layer.macs) : "",
                       group_digits(std::llround(*cycles)), percent(*cycles / run_cycles.value().value_or(*cycles)),
                       has_macs ? fmt::format("{:.2f}", *cycles / static_cast<double>(layer.macs)) : "",
                       layer.offloaded            ? "on " + *accelerator
                       : layer.why_on_cpu.empty() ? ""
                                                  : "on the CPU: " + layer.why_on_cpu});
        }
        write_layers(csv);
        lab->show("Layers", table.empty() ? "" : table.text());
    }
};

const Workloads::Add<Infer> infer_workload{"mcu.infer", "Builds firmware from a TFLite model, and runs it on an MCU"};

}  // namespace
}  // namespace twinbed::mcu
