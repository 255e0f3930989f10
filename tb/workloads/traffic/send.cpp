#include <fmt/core.h>

#include "models/core/random.h"
#include "tb/workloads/traffic/capture_file.h"
#include "tb/workloads/traffic/sending.h"

namespace twinbed {
namespace {

using namespace ethernet;

/// UDP frames of one size, with random bytes.
class Generator final : public Traffic {
public:
    Generator(const Sending& sending, std::int64_t size, std::int64_t count)
        : sending_(sending), pace_(sending.pace()), count_(count), bytes_(size) {
        Random("traffic").fill(bytes_);
        write_udp_headers(bytes_, sending.from(0), sending.to());
        fill_checksums(bytes_);
        // UDP's checksum is optional, and without it the port can change alone.
        store_big<2>(udp_header() + udp::checksum, 0);
    }

private:
    std::uint8_t* udp_header() { return &bytes_[frame::header_size + ip::header_size]; }

    std::optional<Frame> next() override {
        if (made_ == count_) return std::nullopt;
        store_big<2>(udp_header() + udp::source_port, sending_.from(made_++ % sending_.flows()).port);
        return Frame{pace_.reserve(start_, frame::slot_on_wire(std::ssize(bytes_))).start, bytes_};
    }

    const Sending& sending_;
    Time start_ = Simulation::now();
    Serializer pace_;
    std::int64_t count_;
    std::int64_t made_ = 0;
    std::vector<std::uint8_t> bytes_;
};

/// The frames of a capture, in the file's order.
class Player final : public Traffic {
public:
    Player(const Sending& sending, const std::string& path, bool timed)
        : file_(path), destination_(sending.to().mac), pace_(sending.pace()), timed_(timed) {}

    bool was_cut_short() const { return file_.was_cut_short(); }

    std::optional<Frame> next() override {
        const std::optional<CaptureFile::Frame> read = file_.next(destination_);
        if (!read) return std::nullopt;
        const std::int64_t size = std::max<std::int64_t>(std::ssize(read->bytes), frame::least_size);
        const Time due = start_ + (timed_ ? since_first(*read) : Time{});
        return Frame{pace_.reserve(due, frame::slot_on_wire(size)).start, read->bytes};
    }

private:
    /// A frame whose stamp goes back in time follows the one before it at once.
    Time since_first(const CaptureFile::Frame& read) {
        if (!first_) first_ = read;
        const double seconds = static_cast<double>(read.seconds) - static_cast<double>(first_->seconds);
        if (seconds > longest_run.seconds())
            throw InputError("the capture spans more than 30 days; set timing to line-rate");
        if (seconds < 0) return {};
        return 1_s * (read.seconds - first_->seconds) + 1_ns * (read.nanoseconds - first_->nanoseconds);
    }

    CaptureFile file_;
    MacAddress destination_;
    Time start_ = Simulation::now();
    Serializer pace_;
    bool timed_;
    std::optional<CaptureFile::Frame> first_;
};

class SendTraffic final : public Measurement {
public:
    using Measurement::Measurement;

private:
    Sending sending{this, 2574};
    Param<std::int64_t> packets{this, "packets", 100'000, "Frames to generate", between(1.0, 1e12)};
    Param<Bytes> size{this, "size", 1504_B, "Their size, with the FCS", between(64_B, 64_KiB)};
    Param<std::string> file{this, "file", "", "A pcap or pcapng file to play, in place of generated frames"};
    Param<std::string> timing{this, "timing", "file", "Whether the file's frames keep their times",
                              one_of({"file", "line-rate"})};

    Metric offered = metric("offered.packets", Unit::count, "Frames sent");
    Metric rate = metric("offered.rate", Unit::bit_rate, "Their rate on the wire, with FCS, preamble and gap");
    Finding cut_short{&add_part("traffic"), "capture-cut-short", "The file ends in the middle of a packet"};

    std::int64_t count = 0;
    bool is_cut_short = false;
    std::unique_ptr<Traffic> traffic;

    void prepare() override {
        sending.prepare(*lab);
        count = *packets;
        if (!file->empty()) file.blamed_for([&] { read_through(); });
    }

    /// So that a bad file is refused before anything runs.
    void read_through() {
        Player player(sending, *file, *timing == "file");
        count = 0;
        while (player.next()) ++count;
        if (count == 0) throw InputError(fmt::format("'{}' holds no whole packet; choose another capture", *file));
        is_cut_short = player.was_cut_short();
    }

    void run() override {
        if (file->empty()) {
            traffic = std::make_unique<Generator>(sending, *size - frame::fcs_size, *packets);
        } else {
            traffic = std::make_unique<Player>(sending, *file, *timing == "file");
        }
        const bool done = sending.send(lab->host(), *traffic, count);
        const Traffic::Progress& sent = traffic->sent;
        offered.set(sent.frames);
        if (sent.frames > 0)
            rate.set(8 * static_cast<double>(sent.wire_bytes) / (sent.last_end - sent.first_start).seconds());
        if (!done || !is_cut_short) return;
        cut_short.raise(Simulation::now(), [&] {
            return fmt::format(
                "The capture ends in the middle of packet {}, so the {} before it were played. For the rest, let the "
                "program that captures end by itself, or copy the file again.",
                count + 1, count);
        });
    }
};

const Workloads::Add<SendTraffic> send_step{"traffic.send", "Has a tester generate UDP frames, or play a capture"};

}  // namespace
}  // namespace twinbed
