#pragma once

#include <deque>
#include <fstream>
#include <span>

#include "models/core/time.h"
#include "tb/bridge/net/transport.h"
#include "tb/output/files.h"

namespace twinbed::bridge {

/// A run's dealings with the outside: all that came in, with its simulated time, and a digest of all that went out.
/// docs/co-simulation.md gives the format. Each bridge has a channel.
class Tape : Pinned {
public:
    static constexpr const char* file_name = "bridges.rec";

    struct Options {
        bool record = false;
        std::filesystem::path replay{};
    };

    /// An input that is next in its channel.
    struct Cue {
        Time time;
        std::int64_t place;  ///< in the file, which orders those of different channels
    };

    /// How the recorded run ended.
    struct End {
        Time time;
        bool interrupted = false;
    };

    /// Throws InputError if the file to replay is not a whole recording.
    explicit Tape(Options options);

    bool is_recording() const { return options_.record; }
    bool is_replaying() const { return !options_.replay.empty(); }

    /// `name` is for messages.
    int add_channel(std::string name);

    /// Both throw OutputError. What came before the folder was known is kept until then.
    void open(const std::filesystem::path& file);
    void close(const End& end);

    void note_input(int channel, Time now, const net::Input& input);

    /// A replay compares it with the recording.
    void note_output(int channel, Time now, std::uint64_t peer, std::span<const std::uint8_t> bytes);

    // These are for replays.
    std::optional<Cue> next_cue(int channel);
    net::Input take_input(int channel);
    const End& end() const { return end_; }

    /// A sentence on the first output that was not as recorded. Empty if there is none.
    const std::string& difference() const { return difference_; }

private:
    /// Goes on from net::Input::Kind.
    enum class Mark : std::uint8_t { output = 128, end = 129 };

    struct Entry {
        std::int64_t time = 0;
        std::uint64_t peer = 0;
        std::uint32_t size = 0;
        std::uint16_t channel = 0;
        std::uint8_t kind = 0;
        std::uint8_t flag = 0;

        bool is(Mark mark) const { return kind == static_cast<std::uint8_t>(mark); }
    };

    /// Reads a channel's inputs, or its outputs.
    struct Cursor {
        std::ifstream file;
        std::optional<Entry> next{};  // whose bytes have not been read yet
        std::int64_t place = 0;
    };

    struct Channel {
        std::string name;
        Cursor inputs;
        Cursor outputs;
    };

    void write(const Entry& entry, std::span<const std::uint8_t> bytes);
    std::ifstream open_for_replay() const;
    void check_whole();
    static const Entry* seek(Cursor& cursor, int channel, bool output);
    static net::Message take_bytes(Cursor& cursor);

    Options options_;
    std::deque<Channel> channels_;
    std::string early_;
    std::optional<OutputFile> file_;
    End end_;
    std::string difference_;
};

}  // namespace twinbed::bridge
