#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "models/core/probe.h"

namespace twinbed {

/// The width of a stream's data bus.
inline constexpr std::int64_t beat_bytes = 64;

constexpr std::int64_t beats_of(std::int64_t bytes) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(bytes + beat_bytes - 1) / beat_bytes);
}

/// What travels beside a packet's bytes.
struct Sideband {
    std::uint16_t dest = 0;  ///< TDEST
    bool bad_fcs = false;    ///< the frame was damaged on a wire; the FCS itself is not stored
    bool payload = false;    ///< it carries an application's data, and so counts in the load report
    bool unsampled = false;  ///< it is of a long stream, and lies between the packets that are timed
    bool followed = false;   ///< it belongs to the job whose critical path is being followed
    bool watched = false;    ///< it is timed or followed, or a waveform is being recorded
    float timed = 0;         ///< for how many packets it stands in the latency report
    __uint128_t user = 0;    ///< TUSER
    Cycle span = 1;          ///< on a stream: cycles from the first beat to the last, both included
    Time wire_time;          ///< on a wire: from the first bit to the last
    Time arrived;            ///< at the port that holds it now
    Time taken;              ///< from that port

    /// For the latency report: this much of the time in the present block was spent queueing.
    void count_as_waiting(Time time) { taken += time; }
};

/// The bytes of a packet, with room to add headers without copying them.
class alignas(64) PacketData : public Sideband {
public:
    std::uint8_t* data() const {
        if (pattern_) [[unlikely]]
            write_pattern();
        return begin_;
    }

    std::span<std::uint8_t> bytes() const { return {data(), static_cast<std::size_t>(size_)}; }

    /// For reading the headers and the first 64 bytes behind them. Unlike data(), it leaves a repeat() unwritten.
    const std::uint8_t* head() const { return begin_; }

    /// Makes every later beat a copy of the first. The copies are written only when someone looks at them.
    void repeat() { pattern_ = begin_; }

    std::int64_t size() const { return size_; }
    std::int64_t beats() const { return beats_; }

    /// TLAST. Without it this is only a piece, which the next transfer continues.
    bool last() const { return last_; }

    /// Adds bytes at the front, for the caller to fill.
    std::uint8_t* prepend(std::int64_t count) {
        if (count > begin_ - storage_) [[unlikely]]
            make_room(count, size_);
        set_size(size_ + count);
        return begin_ -= count;
    }

    /// Removes bytes from the front.
    void strip(std::int64_t count) {
        count = count < size_ ? count : size_;
        if (pattern_ && pattern_ < begin_ + count) [[unlikely]]
            write_pattern();
        begin_ += count;
        span -= beats_;
        set_size(size_ - count);
        span += beats_;
    }

    /// Cuts the end off, or pads it with zeros.
    void resize(std::int64_t size);

    /// How many bytes the phases of clocks can add to a queue of such packets.
    std::int64_t swing() const { return size_ + 1024; }

    void show(Snapshot& snapshot) const;

private:
    friend class Packet;
    static constexpr std::int64_t headroom = 64;

    void set_size(std::int64_t size) {
        size_ = size;
        beats_ = size == 0 ? 1 : beats_of(size);
    }

    [[gnu::cold]] void write_pattern() const;
    [[gnu::cold]] void make_room(std::int64_t before, std::int64_t size);
    [[gnu::cold]] void replace_storage(std::int64_t least);

    std::uint8_t* begin_ = nullptr;
    mutable std::uint8_t* pattern_ = nullptr;  // the beat whose copies have yet to be written
    std::int64_t size_ = 0;
    std::int64_t beats_ = 1;
    bool last_ = true;
    PacketData* next_free_ = nullptr;
    std::uint8_t* storage_ = nullptr;
    std::int64_t capacity_ = 0;
};

/// The owning handle of a pooled packet: an Ethernet frame without its FCS, or a transfer on a stream.
/// Packets are made by a Source and end in a Sink or a Drop, so that a run can account for each one.
class Packet {
public:
    Packet() = default;
    Packet(Packet&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
    Packet& operator=(Packet&& other) noexcept {
        std::swap(data_, other.data_);
        return *this;
    }
    Packet(const Packet&) = delete;
    Packet& operator=(const Packet&) = delete;
    ~Packet() {
        if (data_) release();
    }

    /// A transfer without TLAST. It is accounted for as part of the packet that ends it.
    static Packet piece(std::int64_t size) { return {size, false}; }

    /// How many packets exist, pieces aside.
    static std::int64_t in_flight() { return in_flight_; }

    /// Like assignment, for a handle that is known to be empty.
    void fill_from(Packet& other) { data_ = std::exchange(other.data_, nullptr); }

    explicit operator bool() const { return data_ != nullptr; }

    /// For one that will be read soon, if there is one.
    void prefetch() const {
        if (!data_) return;
        __builtin_prefetch(data_);
        __builtin_prefetch(&data_->begin_);
    }

    PacketData* operator->() const { return data_; }
    PacketData& operator*() const { return *data_; }

private:
    friend class Source;

    Packet(std::int64_t size, bool last) : data_(free_ ? std::exchange(free_, free_->next_free_) : make_data()) {
        static_cast<Sideband&>(*data_) = {};
        if (data_->capacity_ < PacketData::headroom + size) [[unlikely]]
            data_->replace_storage(PacketData::headroom + size);
        data_->begin_ = data_->storage_ + PacketData::headroom;
        data_->pattern_ = nullptr;
        data_->set_size(size);
        data_->last_ = last;
        data_->watched = Probe::any_recorded();
        in_flight_ += last ? 1 : 0;
    }

    [[gnu::cold]] static PacketData* make_data();

    void release() {
        in_flight_ -= data_->last_ ? 1 : 0;
        data_->next_free_ = std::exchange(free_, data_);
    }

    static inline PacketData* free_ = nullptr;
    static inline std::int64_t in_flight_ = 0;
    PacketData* data_ = nullptr;
};

/// Gathers the pieces of a packet, for a block that needs the whole of it.
class Joiner {
public:
    /// A packet may never end, so bytes past `limit` are not kept.
    explicit Joiner(std::int64_t limit = 1 << 20) : limit_(limit) {}

    /// Keeps the bytes of a transfer without TLAST.
    [[gnu::cold]] void add(Packet piece);

    /// Puts what has been kept in front of the transfer that ends it.
    void complete(PacketData& last) {
        if (!pieces_.empty()) [[unlikely]]
            prepend_to(last);
    }

    std::int64_t size() const { return std::ssize(pieces_); }
    std::span<const std::uint8_t> pieces() const { return pieces_; }

private:
    [[gnu::cold]] void prepend_to(PacketData& last);

    std::int64_t limit_;
    std::vector<std::uint8_t> pieces_;
    std::uint16_t dest_ = 0;
};

}  // namespace twinbed
