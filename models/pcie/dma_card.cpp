#include "models/pcie/dma_card.h"

#include <bit>

namespace twinbed::pcie {
namespace {

const Models::Add<DmaCard> dma_card_model{"pcie.dma_card", "A card that only does DMA, for measuring a PCIe path"};

}  // namespace

DmaCard::Engine::Engine(DmaCard* card, const std::string& name)
    : Block(card),
      card_(*card),
      copier_(card, card->endpoint_.requester(), card->memory_,
              {[this](Time now) { land(now); }, [this](Time now) { issue(now.ps); }}),
      transfers_(card, name, "Transfers that are complete") {
    shares_state();
}

void DmaCard::Engine::start(Time now, const Job& job) {
    job_ = job;
    issued_ = landed_ = 0;
    timer_.set((now + *card_.setup_).ps);
}

/// Each transfer starts at a multiple of its size rounded up to a power of two, so none straddles 4 KiB needlessly.
std::uint64_t DmaCard::Engine::address_of(std::int64_t number) const {
    const auto stride = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(job_.size));
    return job_.address + number % std::max<std::int64_t>(job_.window / stride, 1) * stride;
}

void DmaCard::Engine::issue(Cycle now) {
    if (issued_ < job_.count) copier_.start(Time{now}, {job_.command, address_of(issued_++), job_.size}, 0);
}

void DmaCard::Engine::land(Time now) {
    ++transfers_;
    // Of a long transfer, only the last piece is still to be staged when the link is done.
    last_done = now + Serializer(*card_.staging_).time_for(std::min(job_.size, request_boundary));
    if (landed_++ == 0) first_done = last_done;
    if (!busy()) card_.done.raise(now);
}

}  // namespace twinbed::pcie
