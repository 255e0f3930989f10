#include "tb/workloads/nvme/pcopybw_pair.h"

#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "tb/workloads/dma_memory.h"

namespace twinbed::nvme {

PcopybwPair::PcopybwPair(Host& host, gpu::Gpu& gpu, Drive& drive, const PcopybwOptions::Values& options)
    : options_(options),
      gpu_(gpu),
      drive_(drive),
      thread_(host, drive.machine(), "pcopybw_" + drive.ssd().path()),
      buffer_(gpu.allocate(divide_up(options.size, gpu::Gpu::page_size) * gpu::Gpu::page_size, "the buffer")),
      bar_address_(gpu.map(buffer_, "the buffer")),
      bounce_(drive.machine().allocate(options.copy_size, host::Machine::Pages::pinned)),
      source_(drive.file("test.bin", options.copy_size)),
      result_(drive.file("result.bin", options.copy_size)) {
    require_peer_route(drive.ssd().endpoint(), gpu);
    for (const pcie::Command command : {pcie::Command::write, pcie::Command::read})
        drive.ssd().endpoint().requester().require_route(command, bar_address_);
}

bool PcopybwPair::open() {
    if (options_.check) {
        for_pattern([&](std::int64_t place, std::span<std::uint32_t> words) {
            drive_.ssd().data().write(source_.start + place, bytes_of(words));
        });
    }
    return caller_.open();
}

void PcopybwPair::for_pattern(const std::function<void(std::int64_t, std::span<std::uint32_t>)>& visit) const {
    Random random("pcopybw " + drive_.ssd().path());
    std::vector<std::uint32_t> words;
    for (std::int64_t place = 0; place < options_.copy_size && !interrupt_requested(); place += piece) {
        words.resize(std::min(piece, options_.copy_size - place) / 4);
        // Even and not 0, so that it is neither empty memory nor the buffer's filling.
        for (std::uint32_t& word : words) word = (static_cast<std::uint32_t>(random.next()) | 2) & ~1U;
        visit(place, words);
    }
}

void PcopybwPair::spoil(Way way) {
    drive_.machine().memory().clear(bounce_, options_.copy_size);
    if (!way.reads) return drive_.ssd().data().clear(result_.start, options_.copy_size);
    // Copies of one piece share its pages.
    const std::uint64_t start = buffer_.address + options_.offset;
    const std::int64_t size = options_.copy_size / 4 * 4;
    std::vector<std::uint32_t> words(std::min(piece, size) / 4, 0xDEAD'BEEF);
    SparseMemory filling;
    filling.write(start, bytes_of(std::span(words)));
    for (std::int64_t place = 0; place < size; place += piece)
        gpu_.memory().copy(start + place, filling, start, std::min(piece, size - place));
}

std::optional<PcopybwPair::Failure> PcopybwPair::copy(Way way, Time setup) {
    const Call call{way.reads ? Request::Kind::read : Request::Kind::write, way.reads ? &source_ : &result_, 0,
                    options_.copy_size, way.direct ? bar_address_ + options_.offset : bounce_};
    thread_.pause("start", setup);
    for (std::int64_t done = 0; done < (way.reads ? options_.reads : options_.writes) && !thread_.stopping(); ++done) {
        if (!way.direct && !way.reads) copy_with_gpu(gpu::Copy::Direction::from_device);
        const Outcome outcome = caller_.call(call);
        if (outcome.bytes != call.size) return Failure{call, outcome};
        if (!way.direct && way.reads) copy_with_gpu(gpu::Copy::Direction::to_device);
    }
    return std::nullopt;
}

void PcopybwPair::copy_with_gpu(gpu::Copy::Direction direction) {
    runtime_.copy(direction, buffer_.address + options_.offset, bounce_, options_.copy_size);
    runtime_.synchronize();
}

void PcopybwPair::read_through_bar() {
    pcie::RootComplex& root = drive_.machine().root();
    const Time word = root.route(root, gpu_.endpoint()).latency * 2 + gpu_.endpoint().completer.latency;
    thread_.work("check the data", word * (options_.copy_size / 4));
}

PcopybwPair::Differences PcopybwPair::compare(Way way) const {
    constexpr std::int64_t most_lines = 10;
    const SparseMemory& memory = way.reads ? gpu_.memory() : drive_.ssd().data();
    const std::uint64_t start = way.reads ? buffer_.address + options_.offset : result_.start;
    Differences differences;
    std::vector<std::uint32_t> got;
    for_pattern([&](std::int64_t place, std::span<std::uint32_t> wanted) {
        got.resize(wanted.size());
        memory.read(start + place, bytes_of(std::span(got)));
        for (std::size_t index = 0; index < got.size(); ++index) {
            if (got[index] != wanted[index] && ++differences.words <= most_lines)
                differences.first_lines +=
                    fmt::format("[word {}] {:08x} != {:08x}\n", place / 4 + index, got[index], wanted[index]);
        }
    });
    return differences;
}

std::string PcopybwPair::describe_mapping() const {
    return fmt::format(
        "device ptr: {0:x}\nbar_ptr: {1:#x}\ninfo.va: {0:x}\ninfo.mapped_size: {2}\ninfo.page_size: {3}\npage offset: "
        "0\nuser-space pointer:{1:#x}\n",
        buffer_.address, bar_address_, buffer_.size, gpu::Gpu::page_size);
}

}  // namespace twinbed::nvme
