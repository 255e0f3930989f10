#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace twinbed {

/// The kinds of `Base` that YAML files can name.
template <class Base, class... Arguments>
class Registry {
public:
    struct Entry {
        std::string doc;
        std::function<std::unique_ptr<Base>(Arguments...)> make;
        std::string container;  ///< the model that this one has to be inside, if any
    };

    /// Define one of these in a source file to add a kind.
    template <class Kind>
    struct Add {
        Add(const char* name, const char* doc, const char* container = "") noexcept {
            const auto make = [](Arguments... arguments) { return std::make_unique<Kind>(arguments...); };
            table()[name] = {doc, make, container};
        }
    };

    static const std::map<std::string, Entry>& entries() { return table(); }

    static const Entry* find(const std::string& name) {
        const auto found = table().find(name);
        return found == table().end() ? nullptr : &found->second;
    }

    static std::vector<std::string> names() {
        std::vector<std::string> all;
        for (const auto& entry : table()) all.push_back(entry.first);
        return all;
    }

private:
    static std::map<std::string, Entry>& table() {
        static std::map<std::string, Entry> instance;
        return instance;
    }
};

}  // namespace twinbed
