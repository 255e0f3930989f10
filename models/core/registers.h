#pragma once

#include <functional>
#include <vector>

#include "models/core/counter.h"
#include "models/core/socket.h"

namespace twinbed {

class RegisterBank;
class Wake;

struct Field {
    std::string name;
    int shift = 0;
    int bits = 1;
};

/// One row of a datasheet: a 32- or 64-bit register, or an array of them.
class Register : public Declaration {
public:
    enum class Access { read_write, read_only, write_only };

    struct Spec {
        Access access = Access::read_write;
        int bits = 32;         ///< how many are stored; with more than 32 the register is two words, the low one first
        bool pointer = false;  ///< whether it holds a buffer's address
        std::uint64_t reset = 0;
        int count = 1;
        int stride = 0;  ///< bytes from one element to the next, if they are not adjacent
        std::vector<Field> fields{};
        std::function<std::uint64_t(Time)> value{};          ///< replaces the stored value; has no side effects
        std::function<void()> after_read{};                  ///< such as clearing a flag
        std::function<void(Time, std::uint64_t)> written{};  ///< runs after the value has been stored
        std::function<void(Time, std::size_t, std::uint64_t)> element_written{};  ///< the same, with the index
        const Wake* wake = nullptr;  ///< raised whenever the model changes the value, so that pollers can sleep
    };

    /// The specification of a read-only register whose value the model computes.
    static Spec shows(std::function<std::uint64_t(Time)> value, int bits = 32);
    static Spec constant(std::uint64_t value);

    Register(RegisterBank& bank, std::uint32_t offset, std::string name, std::string doc);
    Register(RegisterBank& bank, std::uint32_t offset, std::string name, std::string doc, Spec spec);

    std::uint64_t operator*() const { return values_[0]; }
    std::uint64_t operator[](std::size_t index) const { return values_[index]; }
    std::uint64_t& operator[](std::size_t index) { return values_[index]; }

    std::uint32_t offset() const { return offset_; }
    int bytes() const { return spec_.bits > 32 ? 8 : 4; }
    const Spec& spec() const { return spec_; }

private:
    friend class RegisterBank;

    bool holds(std::uint32_t address) const;
    std::uint32_t read_word(Time now, std::uint32_t address, bool debug) const;
    void write_word(Time now, std::uint32_t address, std::uint32_t word);

    std::uint32_t offset_;
    Spec spec_;
    std::vector<std::uint64_t> values_;
};

/// An AXI4-Lite slave: decodes accesses of whole 32-bit words. Unmapped words read as 0 and ignore writes.
class RegisterBank : public Declaration {
public:
    /// `decoded` is the size after which the registers repeat, where that is less than the window.
    RegisterBank(Scope* scope, std::uint32_t window, std::uint32_t decoded = 0);

    /// For registers that the model does not need to keep as members, such as the rows of a table.
    void add(std::uint32_t offset, std::string name, std::string doc, Register::Spec spec = {});

    std::uint32_t window() const { return window_; }
    const std::vector<Register*>& registers() const { return registers_; }
    Target& socket() { return socket_; }

private:
    friend class Register;

    void serve(Transfer& transfer);
    bool serve_word(const Transfer& transfer, std::size_t at);
    std::string explain_unmapped(const Transfer& transfer) const;

    Scope* scope_;
    std::uint32_t window_;
    std::uint32_t decoded_;
    std::vector<Register*> registers_;
    std::vector<std::unique_ptr<Register>> owned_;
    Finding unmapped_;
    Finding read_only_;
    Target socket_;
};

}  // namespace twinbed
