#include "tb/workloads/matmul/requests.h"

#include <numeric>

#include "models/core/random.h"
#include "models/core/sparse_memory.h"
#include "tb/workloads/gpu/matrices.h"

namespace twinbed::matmul {

Requests::Requests(const Sending& sending, const Format& format, const Mischief& mischief, Job job)
    : sending_(sending), format_(format), mischief_(mischief), job_(std::move(job)), order_(2 * chunks_) {
    std::iota(order_.begin(), order_.end(), 0);
    shuffle_in_mischief();
}

std::vector<float> Requests::matrix(const Job& job, MatrixId id) {
    return gpu::random_matrix(job.name + (id == matrix_a ? " A" : " B"), job.n * job.n);
}

std::vector<float> Requests::first_elements_of_reply() const {
    const std::int64_t n = job_.n;
    std::vector<float> elements;
    for (std::int64_t place = 0; place < n * n; place += format_.chunk_floats) {
        double sum = 0;
        for (std::int64_t inner = 0; inner < n; ++inner)
            sum += double{matrices_[matrix_a][place % n * n + inner]} * matrices_[matrix_b][inner * n + place / n];
        elements.push_back(static_cast<float>(sum));
    }
    return elements;
}

void Requests::shuffle_in_mischief() {
    Random random(job_.name + " mischief");
    if (job_.is_first) std::erase(order_, *mischief_.withhold);
    for (std::int64_t place = 0; place < count(); ++place) {
        if (random.happens(*mischief_.reorder)) std::swap(order_[place], order_[place + random.below(count() - place)]);
    }
    std::vector<std::pair<std::int64_t, std::int64_t>> placed;
    for (std::int64_t place = 0; place < count(); ++place) {
        placed.emplace_back(place, order_[place]);
        if (random.happens(*mischief_.duplicate))
            placed.emplace_back(place + random.below(count() - place), order_[place]);
    }
    std::ranges::stable_sort(placed, {}, [](const auto& one) { return one.first; });
    order_.clear();
    for (const auto& [place, packet] : placed) order_.push_back(packet);
    if (job_.is_first && *mischief_.stray != "none") order_.insert(order_.begin() + count() / 2, stray);
}

std::optional<ethernet::Traffic::Frame> Requests::next() {
    if (made_ == order_.size()) return std::nullopt;
    const bool is_stray = order_[made_] == stray;
    const std::int64_t packet = std::max<std::int64_t>(order_[made_++], 0);
    const std::int64_t chunk = packet % chunks_;
    const std::span floats =
        std::span(matrices_[packet / chunks_]).subspan(chunk * format_.chunk_floats, format_.floats_in(chunk, job_.n));
    Header header{static_cast<std::uint32_t>(packet / chunks_), static_cast<std::uint32_t>(chunk),
                  static_cast<std::uint32_t>(chunks_),
                  static_cast<std::uint32_t>(*mischief_.pad ? format_.chunk_floats : std::ssize(floats))};
    std::int64_t size = format_.frame_size(header.floats);
    frame_.assign(size, 0);
    if (is_stray) spoil(header, size);

    const std::span payload = std::span(frame_).subspan(ethernet::udp_frame_overhead);
    format_.write(payload, Kind::request, header);
    copy_bytes(bytes_of(floats), &payload[format_.header_size()]);
    frame_.resize(size);
    ethernet::write_udp_headers(frame_, sending_.from(job_.first_flow + packet % sending_.flows()), sending_.to());
    ethernet::fill_checksums(frame_);
    const std::int64_t slot = ethernet::frame::slot_on_wire(std::max<std::int64_t>(size, ethernet::frame::least_size));
    return Frame{pace_.reserve(start_, slot).start, frame_};
}

void Requests::spoil(Header& header, std::int64_t& frame_size) const {
    const std::string& fault = *mischief_.stray;
    if (fault == "matrix_id") header.matrix = 7;
    if (fault == "chunk_id") header.chunk = 0xFFFF'FFFF;
    if (fault == "chunk_size") header.floats = 0xFFFF'FFFF;
    if (fault == "short") frame_size = ethernet::udp_frame_overhead + 5;
}

}  // namespace twinbed::matmul
