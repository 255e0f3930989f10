#include "models/aocl/ddr.h"

#include <fmt/core.h>

namespace twinbed::aocl {

Ddr::Ddr(Scope* board) : Scope(board) {
    if (*bank_size_ % SparseMemory::page_size != 0) bank_size_.refuse("a bank's size must be a multiple of 4 KiB");
    for (int number = 1; number <= banks(); ++number) banks_.emplace_back(this, fmt::format("bank{}", number));
}

std::uint64_t Ddr::allocate(std::int64_t size, int bank) {
    if (bank < 0 || bank > banks())
        throw InputError(fmt::format("{} has no bank {}; choose one from 1 to {}", path(), bank, banks()));
    const int first = bank > 0 ? bank - 1 : std::exchange(next_bank_, (next_bank_ + 1) % banks());
    // As in Intel's runtime, a bank is a wish: what does not fit there goes elsewhere.
    for (const std::int64_t offset : {first * *bank_size_, std::int64_t{0}}) {
        if (const auto address = allocator_.allocate(size, offset)) return *address;
    }
    throw InputError(fmt::format("{} has no room for a buffer of {}, with {} of {} taken; use less, or raise {}",
                                 path(), format_size(size), format_size(allocator_.taken()), format_size(this->size()),
                                 bank_size_.path()));
}

void Ddr::free(std::uint64_t address) { memory_.clear(address, allocator_.free(address)); }

double Ddr::share_of(const Stream& stream, int bank) const {
    if (interleaved_) return 1.0 / banks();
    const auto start = static_cast<std::int64_t>(stream.address);
    const std::int64_t overlap =
        std::min(start + stream.size, (bank + 1) * *bank_size_) - std::max(start, bank * *bank_size_);
    return overlap <= 0 ? 0 : static_cast<double>(overlap) / static_cast<double>(stream.size);
}

double Ddr::efficiency(int streams) const {
    if (streams <= 1) return *one_stream_;
    return interleaved_ && banks() > 1 ? *spread_ : *shared_;
}

std::vector<Ddr::Demand> Ddr::demands(const std::vector<Stream>& streams) const {
    // A stream that moves next to nothing, such as one sum or a few weights, does not disturb the others.
    constexpr double negligible = 0.01;
    std::vector<Demand> all(banks());
    for (int bank = 0; bank < banks(); ++bank) {
        const auto bytes_of = [&](const Stream& one) {
            return share_of(one, bank) * static_cast<double>(one.words) * word_size;
        };
        Demand& demand = all[bank];
        for (const Stream& stream : streams) demand.bytes += bytes_of(stream);
        const auto rivals = std::ranges::count_if(
            streams, [&](const Stream& one) { return bytes_of(one) > negligible * demand.bytes; });
        demand.seconds = demand.bytes / (bank_rate_->value * efficiency(static_cast<int>(rivals)));
    }
    return all;
}

Time Ddr::serve(Time now, const std::vector<Demand>& demands, double part) {
    Time done = now;
    for (int number = 0; number < banks(); ++number) {
        if (demands[number].bytes == 0) continue;
        Bank& bank = banks_[number];
        const Time start = std::max(now, bank.free_at);
        bank.free_at = start + Time::from_seconds(demands[number].seconds * part);
        bank.load.use(start, bank.free_at, true);
        done = std::max(done, bank.free_at);
    }
    return done;
}

void Ddr::count(const std::vector<Demand>& demands) {
    for (int number = 0; number < banks(); ++number) banks_[number].bytes += std::llround(demands[number].bytes);
}

}  // namespace twinbed::aocl
