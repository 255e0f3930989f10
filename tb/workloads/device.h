#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "models/core/quantity.h"
#include "models/core/registers.h"

namespace twinbed {

/// A register, or one field of it, as a host program addresses it.
struct RegisterRef {
    std::string path;  ///< for messages, such as "w0.cmac_1.version"
    std::uint64_t address = 0;
    int bytes = 4;
    int shift = 0;
    int bits = 32;
};

/// A host program's whole view of a card: registers, buffers and waiting.
class Device : Pinned {
public:
    /// What a driver learns from the card's xclbin.
    struct Metadata {
        struct Entry {
            std::uint64_t address;
            int bytes;
            int count;
            int stride;
            std::vector<Field> fields;
            Register::Access access{};
            bool pointer = false;
            std::string doc{};
        };

        std::string name;
        Frequency clock;                               ///< as it really runs
        Frequency nominal_clock;                       ///< as the driver believes
        std::uint64_t kernel_range;                    ///< the addresses that each kernel has
        std::map<std::string, std::uint64_t> kernels;  ///< their base addresses
        std::map<std::string, Entry> registers;        ///< by "kernel.register"
        std::string host{};                            ///< the machine that holds it
        std::string revision{};
    };

    struct Condition {
        RegisterRef reg;
        std::uint64_t wanted = 0;
        std::uint64_t mask = UINT64_MAX;
        bool at_least = false;
        std::string text{};  ///< completes "waits until <register> ..."
        Time timeout = Time::never();
        Time interval{};                               ///< a pause between reads
        std::function<double()> progress{};            ///< from 0 to 1; uses peek() only
        std::function<bool(std::uint64_t)> goes_on{};  ///< gets each value that is read, and can end the wait

        bool holds(std::uint64_t value) const { return at_least ? (value & mask) >= wanted : (value & mask) == wanted; }
        Time deadline(Time start) const { return timeout == Time::never() ? timeout : start + timeout; }
    };

    virtual ~Device() = default;
    virtual const Metadata& metadata() const = 0;

    virtual void read_registers(std::uint64_t address, std::span<std::uint8_t> data) = 0;
    virtual void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) = 0;

    /// Reads without taking time or having an effect.
    virtual std::uint64_t peek(const RegisterRef& reg) = 0;

    /// Returns the device address of a zeroed buffer. Throws InputError if the card's memory is full.
    virtual std::uint64_t allocate(std::int64_t size, int bank) = 0;
    virtual void free(std::uint64_t address) = 0;
    virtual void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) = 0;
    virtual void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) = 0;

    /// Whether it can be given the addresses of buffers that another device holds.
    virtual bool reaches(const Device& other) const { return &other == this; }

    virtual void wait(Time time) = 0;

    /// Polls. Returns false after the timeout, or if the run is being ended. Reads then still work, so that a program
    /// can report what it has.
    virtual bool wait_until(const Condition& condition) = 0;

    /// Takes "kernel.register", followed by ".FIELD" or by an index as in "[2]" or ".2"; or "kernel.0x10" for an
    /// offset. Throws InputError.
    RegisterRef find(const std::string& name) const;
    bool has(const std::string& name) const { return metadata().registers.contains(name); }

    /// The register that starts at an address, or else the word there.
    RegisterRef register_at(std::uint64_t address) const;

    std::uint64_t read(const RegisterRef& reg);

    /// Writing a field reads its register first, as pynq does.
    void write(const RegisterRef& reg, std::uint64_t value);

    std::uint64_t read(const std::string& name) { return read(find(name)); }
    void write(const std::string& name, std::uint64_t value) { write(find(name), value); }
};

/// The condition that a register has a value.
Device::Condition equals(RegisterRef reg, std::uint64_t value);

/// The value of a register or field, from the bytes of the register.
std::uint64_t extract(const RegisterRef& reg, const std::uint8_t* bytes);

}  // namespace twinbed
