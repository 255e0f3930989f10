#pragma once

#include <filesystem>
#include <optional>

#include "models/core/param.h"
#include "models/core/registry.h"
#include "tb/workloads/device.h"

namespace twinbed {

/// A figure that a workload measures. It is missing from the result until it is set.
class Metric : public Declaration {
public:
    Metric(Scope* scope, std::string name, Unit unit, std::string doc)
        : Declaration(scope, std::move(name), std::move(doc)), unit_(unit) {}

    template <class Number>
    void set(Number value) {
        value_ = static_cast<double>(value);
    }

    Unit unit() const { return unit_; }
    const std::optional<double>& value() const { return value_; }

    /// Whether a later step may set a metric of the same name, and so replace this one.
    bool replaceable = false;

private:
    Unit unit_;
    std::optional<double> value_;
};

/// Raw measurements in clock cycles, which become a histogram and <name>.csv.
class Samples : public Declaration {
public:
    using Declaration::Declaration;

    std::vector<std::uint32_t> cycles;
    Frequency clock;
};

/// A buffer on a card that a scenario has named.
struct NamedBuffer {
    Device* device = nullptr;
    std::int64_t size = 0;
    std::uint64_t address = 0;
};

/// What a workload can reach.
class Lab {
public:
    virtual ~Lab() = default;

    /// These throw InputError for an unknown name.
    virtual Device& device(const std::string& name) = 0;
    virtual NamedBuffer& buffer(const std::string& name) = 0;

    /// A card's place among those of the platform, from 0.
    virtual int number_of(const Device& card) const = 0;

    virtual NamedBuffer& add_buffer(const std::string& name, NamedBuffer buffer) = 0;
    virtual void wait(Time time) = 0;
    virtual bool stopping() const = 0;

    /// Fails the run, and skips the steps that remain.
    virtual void fail(const std::string& code, const std::string& where, const std::string& message) = 0;

    /// Announces a file before the run, and returns a function that gives its path once the run has begun.
    virtual std::function<std::filesystem::path()> add_output(const std::string& name) = 0;

    /// Splits a path such as "w0.cmac_1.version" into its device and register.
    std::pair<Device*, RegisterRef> find_register(const std::string& path);
};

/// A host program, which is one step of a scenario.
class Workload : public Scope {
public:
    struct Context {
        Lab* lab;  ///< null while the workload is only described
        Settings& settings;
    };

    explicit Workload(const Context& context) : Scope("", context.settings), lab(context.lab) {}
    virtual ~Workload() = default;

    /// Looks up devices and registers, and checks all that it can before anything runs. Throws InputError.
    virtual void prepare() {}
    virtual void run() = 0;

protected:
    Lab* lab;
};

using Workloads = Registry<Workload, const Workload::Context&>;

}  // namespace twinbed
