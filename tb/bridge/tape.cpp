#include "tb/bridge/tape.h"

#include <utility>

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/core/error.h"
#include "models/core/quantity.h"

namespace twinbed::bridge {
namespace {

constexpr std::string_view first_line = "twinbed recording 1\n";
constexpr std::uint32_t largest_entry = 32 << 20;

/// FNV-1a, but on words of 8 bytes, which starts with the length.
std::uint64_t digest_of(std::span<const std::uint8_t> bytes) {
    std::uint64_t digest = bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
        digest = std::rotl((digest ^ word) * 0x100'0000'01B3, 29);
    }
    return digest;
}

template <class Fixed>
bool read_into(std::istream& file, Fixed& value) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&value), sizeof value));
}

}  // namespace

Tape::Tape(Options options) : options_(std::move(options)), early_(first_line) {
    if (is_replaying()) check_whole();
}

int Tape::add_channel(std::string name) {
    Channel& channel = channels_.emplace_back();
    channel.name = std::move(name);
    if (is_replaying()) {
        channel.inputs.file = open_for_replay();
        channel.outputs.file = open_for_replay();
    }
    return static_cast<int>(channels_.size()) - 1;
}

void Tape::open(const std::filesystem::path& file) { file_.emplace(file).write(std::exchange(early_, {})); }

void Tape::close(const End& end) {
    for (std::size_t number = 0; is_replaying() && number < channels_.size() && difference_.empty(); ++number) {
        if (const Entry* missing = seek(channels_[number].outputs, static_cast<int>(number), true)) {
            difference_ = fmt::format("{} did not send what it sent at {} in the recording.", channels_[number].name,
                                      format_time({missing->time}));
        }
    }
    if (!file_) return;
    write({.time = end.time.ps, .kind = static_cast<std::uint8_t>(Mark::end), .flag = end.interrupted}, {});
    file_->close();
}

void Tape::write(const Entry& entry, std::span<const std::uint8_t> bytes) {
    static_assert(sizeof entry == 24);
    for (const std::string_view part : {std::string_view(reinterpret_cast<const char*>(&entry), sizeof entry),
                                        std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size())}) {
        if (part.empty()) continue;
        file_ ? file_->write(part) : static_cast<void>(early_ += part);
    }
}

void Tape::note_input(int channel, Time now, const net::Input& input) {
    if (!is_recording()) return;
    write({now.ps, input.peer, static_cast<std::uint32_t>(input.bytes.size()), static_cast<std::uint16_t>(channel),
           static_cast<std::uint8_t>(input.kind), input.flag},
          input.bytes);
}

void Tape::note_output(int channel, Time now, std::uint64_t peer, std::span<const std::uint8_t> bytes) {
    if (!is_recording() && !is_replaying()) return;
    net::Message digest(8);
    store_little<8>(digest.data(), digest_of(bytes));
    if (is_recording())
        write({now.ps, peer, 8, static_cast<std::uint16_t>(channel), static_cast<std::uint8_t>(Mark::output)}, digest);
    if (!is_replaying() || !difference_.empty()) return;
    Cursor& cursor = channels_[channel].outputs;
    const Entry* recorded = seek(cursor, channel, true);
    if (recorded && recorded->time == now.ps && recorded->peer == peer && take_bytes(cursor) == digest) return;
    difference_ = fmt::format("What {} sent at {} is not what it sent in the recording.", channels_[channel].name,
                              format_time(now));
}

std::optional<Tape::Cue> Tape::next_cue(int channel) {
    Cursor& cursor = channels_[channel].inputs;
    const Entry* entry = seek(cursor, channel, false);
    return entry ? std::optional(Cue{{entry->time}, cursor.place}) : std::nullopt;
}

net::Input Tape::take_input(int channel) {
    Cursor& cursor = channels_[channel].inputs;
    const Entry* found = seek(cursor, channel, false);
    if (!found) return {net::Input::Kind::failed, 0, net::message_of("has no more replies in the recording")};
    const Entry entry = *found;
    return {static_cast<net::Input::Kind>(entry.kind), entry.peer, take_bytes(cursor), entry.flag != 0};
}

const Tape::Entry* Tape::seek(Cursor& cursor, int channel, bool output) {
    Entry entry;
    while (!cursor.next && read_into(cursor.file, entry) && !entry.is(Mark::end)) {
        ++cursor.place;
        if (entry.channel == channel && entry.is(Mark::output) == output) {
            cursor.next = entry;
        } else {
            cursor.file.ignore(entry.size);
        }
    }
    return cursor.next ? &*cursor.next : nullptr;
}

net::Message Tape::take_bytes(Cursor& cursor) {
    net::Message bytes(std::exchange(cursor.next, std::nullopt).value().size);
    cursor.file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

std::ifstream Tape::open_for_replay() const {
    const Location where{options_.replay.string()};
    std::ifstream file;
    if (std::error_code missing; std::filesystem::is_regular_file(options_.replay, missing))
        file.open(options_.replay, std::ios::binary);
    if (!file.is_open()) throw InputError(where, "there is no such recording; make one with --record");
    std::string line(first_line.size(), '\0');
    if (file.read(line.data(), std::ssize(line)) && line == first_line) return file;
    throw InputError(where, line.starts_with(first_line.substr(0, first_line.rfind(' ')))
                                ? "this twinbed reads recordings of format 1; use a later release"
                                : "this is no recording; make one with --record");
}

void Tape::check_whole() {
    std::ifstream file = open_for_replay();
    Entry entry;
    while (read_into(file, entry) && entry.size <= largest_entry && entry.time >= 0 && entry.time <= longest_run.ps) {
        if (entry.is(Mark::end) && file.peek() == EOF) {
            end_ = {{entry.time}, entry.flag != 0};
            return;
        }
        if (entry.kind > static_cast<std::uint8_t>(net::Input::Kind::stalled) && !entry.is(Mark::output)) break;
        file.ignore(entry.size);
    }
    throw InputError({options_.replay.string()},
                     "the recording is damaged or cut short; copy it again, or record anew");
}

}  // namespace twinbed::bridge
