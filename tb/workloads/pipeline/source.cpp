#include "tb/workloads/pipeline/source.h"

#include <fmt/core.h>

#include "models/alveo/card.h"
#include "tb/workloads/vnx/connection.h"

namespace twinbed::pipeline {
namespace {

// Apart from those that the other VNx steps use by default.
constexpr int source_socket = 14;
constexpr int source_port = 40'100;

template <class Kind>
Kind& declared_as(const Model& model, const std::string& name) {
    const std::vector<Kind*> all = model.declared<Kind>();
    return **std::ranges::find(all, name, &Kind::name);
}

}  // namespace

Source::Source(Lab& lab, const Param<std::string>& card, int interface, const matmul::Handover::Service& service,
               std::int64_t n)
    : service_(service),
      n_(n),
      card_(lab.device(lab.model<alveo::Card>(card, "simulated Alveo card").path())),
      ip_(vnx::usual_ip(lab.number_of(card_))),
      stack_(card_, interface),
      mover_(card_, fmt::format("krnl_mm2s_{}", interface), "vnx-basic or vnx-both") {
    const Model& mover = *lab.models<Model>(fmt::format("{}.krnl_mm2s_{}", *card, interface)).front();
    packet_size_ = beats_of(*declared_as<Param<Bytes>>(mover, "packet_size")) * beat_bytes;
    const matmul::Format& format = service.format;
    if (const std::int64_t most = (packet_size_ - format.header_size()) / matmul::float_size;
        format.chunk_floats > most) {
        throw InputError(
            fmt::format("mm2s ends a packet after {} bytes, which hold {} floats; set the server's chunk to that",
                        packet_size_, most));
    }
    if (stack_.socket_count() <= source_socket) throw InputError(fmt::format("{} needs 16 sockets", *card));
    size_ = 2 * format.chunks_of(n) * packet_size_;
    buffer_ = card_.allocate(size_, 0);

    declared_as<twinbed::Source>(mover, "packets").follow();
    auto& shell = lab.model<alveo::Card>(card, "");
    shell.endpoint().requester().follow();
    for (Resource* resource : shell.declared<Resource>()) {
        if (resource->name().starts_with("hbm")) resource->dedicate();
    }
}

void Source::connect() const { stack_.connect_to(ip_, source_socket, service_.nic.ip(), service_.port, source_port); }

void Source::load(std::span<const float> a, std::span<const float> b) const {
    const matmul::Format& format = service_.format;
    const auto chunks = static_cast<std::uint32_t>(format.chunks_of(n_));
    std::vector<std::uint8_t> requests(size_);
    for (std::uint32_t number = 0; number < 2 * chunks; ++number) {
        const std::uint32_t chunk = number % chunks;
        const auto floats = static_cast<std::uint32_t>(format.floats_in(chunk, n_));
        const std::span request = std::span(requests).subspan(number * packet_size_, packet_size_);
        format.write(request, matmul::Kind::request, {number / chunks, chunk, chunks, floats});
        copy_bytes(bytes_of((number < chunks ? a : b).subspan(chunk * format.chunk_floats, floats)),
                   &request[format.header_size()]);
    }
    card_.write_buffer(buffer_, requests);
}

bool Source::stream() const {
    mover_.write("in_r", buffer_);
    mover_.write("size", size_);
    mover_.write("dest", source_socket);
    mover_.start();
    return mover_.wait_until_idle();
}

}  // namespace twinbed::pipeline
