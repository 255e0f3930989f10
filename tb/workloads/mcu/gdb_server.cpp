#include "tb/workloads/mcu/gdb_server.h"

#include <charconv>

#include <fmt/core.h>

#include "models/core/bytes.h"

namespace twinbed::mcu {
namespace {

// GDB's numbers. Those of the floating-point registers are the same as ours.
constexpr std::uint64_t gdb_pc = 32;
constexpr std::uint64_t gdb_first_csr = 65;
constexpr std::size_t most_points = 1024;
constexpr const char* gdb_error = "E01";

/// Takes a number off the front, with the letter that follows it.
std::uint64_t take_hex(std::string_view& text) {
    std::uint64_t value = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), value, 16).ptr;
    text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
    return value;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
    std::string hex;
    for (const std::uint8_t byte : bytes) hex += fmt::format("{:02x}", byte);
    return hex;
}

std::vector<std::uint8_t> from_hex(std::string_view hex) {
    std::vector<std::uint8_t> bytes;
    for (std::size_t at = 0; at + 1 < hex.size(); at += 2) {
        std::string_view pair = hex.substr(at, 2);
        bytes.push_back(take_hex(pair));
    }
    return bytes;
}

std::string word_to_hex(std::uint64_t word, int size) {
    return to_hex({reinterpret_cast<const std::uint8_t*>(&word), static_cast<std::size_t>(size)});
}

std::string target_description() {
    const auto one = [](const std::string& name, int bits, const char* type, std::uint64_t number) {
        return fmt::format(R"(<reg name="{}" bitsize="{}" type="{}" regnum="{}"/>)", name, bits, type, number);
    };
    const auto csrs = [&](std::initializer_list<std::pair<const char*, int>> named) {
        std::string text;
        for (const auto& [name, number] : named) text += one(name, 32, "int", gdb_first_csr + number);
        return text;
    };
    std::string integers;
    std::string floats;
    for (int number = 0; number < 32; ++number) {
        integers += one(fmt::format("x{}", number), 32,
                        number == reg::ra   ? "code_ptr"
                        : number == reg::sp ? "data_ptr"
                                            : "int",
                        number);
        floats += one(fmt::format("f{}", number), 64, "ieee_double", reg::f0 + number);
    }
    return fmt::format(
        R"(<?xml version="1.0"?><target><architecture>riscv:rv32</architecture><osabi>none</osabi><feature name="org.gnu.gdb.riscv.cpu">{}</feature>)"
        R"(<feature name="org.gnu.gdb.riscv.fpu">{}</feature><feature name="org.gnu.gdb.riscv.csr">{}</feature></target>)",
        integers + one("pc", 32, "code_ptr", gdb_pc),
        floats + csrs({{"fflags", csr::fflags}, {"frm", csr::frm}, {"fcsr", csr::fcsr}}),
        csrs({{"mstatus", csr::mstatus},
              {"misa", csr::misa},
              {"mie", csr::mie},
              {"mtvec", csr::mtvec},
              {"mscratch", csr::mscratch},
              {"mepc", csr::mepc},
              {"mcause", csr::mcause},
              {"mtval", csr::mtval},
              {"mip", csr::mip},
              {"cycle", csr::cycle},
              {"time", csr::time},
              {"instret", csr::instret},
              {"mcycle", csr::mcycle},
              {"minstret", csr::minstret},
              {"mcycleh", csr::mcycle + csr::upper_half},
              {"minstreth", csr::minstret + csr::upper_half}}));
}

}  // namespace

void GdbServer::attach(Core& core) {
    core_ = &core;
    core.attach(this);
    core.stop_at_next();
}

void GdbServer::detach() {
    core_->set_breakpoints({});
    core_->set_watchpoints({});
    std::exchange(core_, nullptr)->attach(nullptr);
    link_->hang_up();
}

void GdbServer::poll() {
    constexpr int between_looks = 64;  // a look is a system call
    if (!core_ || ++polls_ % between_looks != 0 || !link_->wants_attention()) return;
    was_interrupted_ = true;
    core_->stop_at_next();
}

void GdbServer::report_exit(int code) {
    if (!core_) return;
    link_->send(fmt::format("W{:02x}", code & 0xFF));
    detach();
}

void GdbServer::tell(const std::string& text) {
    link_->send("O" + to_hex({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}));
}

void GdbServer::take_over(Core& /*core*/, const AddressSpace::Watch* watch) {
    stop_ = std::exchange(was_interrupted_, false) ? "T02" : "T05";
    if (watch) stop_ = fmt::format("T05{}watch:{:x};", !watch->reads ? "" : watch->writes ? "a" : "r", watch->start);
    if (std::exchange(is_connected_, true)) {
        link_->send(stop_);
    } else if (!link_->accept()) {
        return detach();
    }
    while (const std::optional<std::string> packet = link_->receive()) {
        const std::optional<std::string> reply = answer(*packet);
        if (!reply) return;
        link_->send(*reply);
    }
    detach();
}

std::optional<std::string> GdbServer::answer(const std::string& packet) {
    std::string_view rest = std::string_view(packet).substr(packet.empty() ? 0 : 1);
    std::string all;
    switch (packet.empty() ? '\0' : packet[0]) {
        case '?': return stop_;
        case 'H': return "OK";
        case 'q': return query(packet);
        case 'p': return read_register(take_hex(rest));
        case 'm': return read_memory(rest);
        case 'M': return write_memory(rest);
        case 'Z': return set_point(rest, true);
        case 'z': return set_point(rest, false);
        case 'c': resume(rest, false); return std::nullopt;
        case 's': resume(rest, true); return std::nullopt;
        case 'C': resume("", false); return std::nullopt;
        case 'S': resume("", true); return std::nullopt;
        case 'g':
            for (std::uint64_t number = 0; number <= gdb_pc; ++number) all += read_register(number);
            return all;
        case 'G':
            for (std::uint64_t number = 0; number <= gdb_pc && 8 * number < rest.size(); ++number)
                write_register(number, rest.substr(8 * number, 8));
            return "OK";
        case 'P': {
            const std::uint64_t number = take_hex(rest);
            return write_register(number, rest) ? "OK" : gdb_error;
        }
        case 'k':
            core_->end({Core::Ending::Why::failed, 0, "was killed by the debugger"});
            detach();
            return std::nullopt;
        case 'D':
            link_->send("OK");
            detach();
            return std::nullopt;
        default: return "";
    }
}

std::string GdbServer::query(std::string_view packet) {
    constexpr std::string_view read_description = "qXfer:features:read:target.xml:";
    if (packet.starts_with("qSupported"))
        return fmt::format("PacketSize={:x};qXfer:features:read+", net::GdbLink::largest_packet);
    if (packet.starts_with("qAttached")) return "1";  // so that quitting lets the program run on
    if (!packet.starts_with(read_description)) return "";
    packet.remove_prefix(read_description.size());
    const std::string whole = target_description();
    const std::size_t offset = std::min<std::size_t>(take_hex(packet), whole.size());
    const std::string part = whole.substr(offset, take_hex(packet));
    return (offset + part.size() == whole.size() ? "l" : "m") + part;
}

std::string GdbServer::read_register(std::uint64_t number) const {
    const Hart& hart = core_->hart();
    if (number < gdb_first_csr)
        return word_to_hex(number == gdb_pc ? hart.pc : hart.registers.at(number), number > gdb_pc ? 8 : 4);
    const std::optional<std::uint32_t> value =
        number - gdb_first_csr < 0x1000 ? core_->read_csr(static_cast<int>(number - gdb_first_csr)) : std::nullopt;
    return value ? word_to_hex(*value, 4) : "xxxxxxxx";
}

bool GdbServer::write_register(std::uint64_t number, std::string_view hex) {
    std::vector<std::uint8_t> bytes = from_hex(hex);
    bytes.resize(8);
    const std::uint64_t value = load_little<8>(bytes.data());
    Hart& hart = core_->hart();
    if (number >= gdb_first_csr)
        return number - gdb_first_csr < 0x1000 && core_->write_csr(static_cast<int>(number - gdb_first_csr), value);
    if (number == gdb_pc) {
        hart.pc = value & ~1U;
    } else if (number != reg::zero) {
        hart.registers.at(number) = number < gdb_pc ? static_cast<std::uint32_t>(value) : value;
    }
    return true;
}

std::string GdbServer::read_memory(std::string_view arguments) const {
    const auto address = static_cast<std::uint32_t>(take_hex(arguments));
    std::vector<std::uint8_t> bytes(std::min<std::uint64_t>(take_hex(arguments), net::GdbLink::largest_packet / 2));
    return core_->peek(address, bytes) ? to_hex(bytes) : gdb_error;
}

std::string GdbServer::write_memory(std::string_view arguments) {
    const auto address = static_cast<std::uint32_t>(take_hex(arguments));
    const std::uint64_t size = take_hex(arguments);
    const std::vector<std::uint8_t> bytes = from_hex(arguments);
    return bytes.size() == size && core_->space().load(address, bytes) ? "OK" : gdb_error;
}

std::string GdbServer::set_point(std::string_view arguments, bool inserts) {
    enum { on_write = 2, on_read, on_access };
    const std::uint64_t kind = take_hex(arguments);
    const auto address = static_cast<std::uint32_t>(take_hex(arguments));
    const AddressSpace::Watch watch{
        {address, static_cast<std::uint32_t>(take_hex(arguments))}, kind != on_write, kind != on_read};
    if (kind > on_access) return "";
    if (inserts && breakpoints_.size() + watchpoints_.size() >= most_points) return gdb_error;
    if (kind < on_write) {
        inserts ? static_cast<void>(breakpoints_.insert(address)) : static_cast<void>(breakpoints_.erase(address));
        core_->set_breakpoints(breakpoints_);
        return "OK";
    }
    std::erase_if(watchpoints_, [&](const AddressSpace::Watch& other) {
        return std::tie(other.start, other.size, other.reads, other.writes) ==
               std::tie(watch.start, watch.size, watch.reads, watch.writes);
    });
    if (inserts) watchpoints_.push_back(watch);
    core_->set_watchpoints(watchpoints_);
    return "OK";
}

void GdbServer::resume(std::string_view address, bool steps) {
    if (!address.empty()) core_->hart().pc = take_hex(address) & ~1U;
    if (steps) core_->stop_at_next();
}

}  // namespace twinbed::mcu
