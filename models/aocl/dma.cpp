#include "models/aocl/dma.h"

namespace twinbed::aocl {

Dma::Way::Way(Scope* board, const std::string& name, const std::string& what, const Defaults& usual)
    : overhead(board, name + "_overhead", usual.overhead, "Fixed cost of each copy " + what, between(0_ns, 1_s),
               Origin::fitted),
      lead(board, name + "_lead", usual.lead, "How much of it the driver prepares before the engine starts",
           between(0_B, 1_GiB), Origin::fitted),
      lead_rate(board, name + "_lead_rate", usual.lead_rate, "How fast it does that", between(1_MBps, 1'000'000_MBps),
                Origin::fitted),
      rate(board, name + "_rate", usual.rate, "The most that the engine moves " + what + ", whatever the link",
           between(1_MBps, 1'000'000_MBps), Origin::fitted),
      capacity(board, "dma_" + name, "The DMA engine, while it copies " + what, rate->value),
      bytes(board, name + "_bytes", "Bytes copied " + what) {}

Dma::Dma(Scope* board, pcie::Requester& bus, Ddr& ddr, std::function<void(Time)> done)
    : Scope(board),
      ddr_(ddr),
      done_(std::move(done)),
      copier_(this, bus, ddr.memory(), {[this](Time now) { land(now); }}) {}

void Dma::start(Time now, const Copy& copy) {
    copy_ = copy;
    landed_ = 0;
    Way& way = copy.to_board ? writes_ : reads_;
    way.bytes += copy.size;
    copier_.channel().limit(way.capacity);
    const Time lead = Serializer(*way.lead_rate).time_for(std::min<std::int64_t>(copy.size, *way.lead));
    const Time ready = now + *way.overhead + lead;
    track_.begin(now, copy.to_board ? "write" : "read");
    driver_.use(now, ready, true);
    prepared_.add(ready, 0);
}

void Dma::send_pieces(Time now) {
    claim_banks(now);
    const auto command = copy_.to_board ? pcie::Command::read : pcie::Command::write;
    for (std::int64_t done = 0; done < copy_.size; done += piece_size) {
        const std::int64_t size = std::min(piece_size, copy_.size - done);
        copier_.start(now, {command, copy_.bus_address + done, size}, copy_.address + done);
    }
}

// The engine has priority on the banks, so it takes their time from the kernels and does not wait for them.
void Dma::claim_banks(Time now) {
    const std::int64_t size = std::min(piece_size, copy_.size - landed_);
    ddr_.serve(now, ddr_.demands({{copy_.address + landed_, size, divide_up(size, word_size)}}), 1);
}

void Dma::land(Time now) {
    landed_ += piece_size;
    if (landed_ < copy_.size) return claim_banks(now);
    track_.end(now);
    done_(now);
}

}  // namespace twinbed::aocl
