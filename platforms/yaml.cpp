#include "platforms/yaml.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "models/core/text.h"

namespace twinbed {
namespace {

constexpr std::size_t largest_file = 8 << 20;
constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t most_nodes = 250'000;  // with aliases expanded
constexpr std::size_t longest_key = 256;

/// Builds the tree from the parser's events, because yaml-cpp's own tree accepts duplicate keys and any alias bomb.
class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

    Node root;

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({Node::Kind::nothing, here(mark)}, anchor, count(mark, 1));
    }

    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& text) override {
        add({Node::Kind::text, here(mark), text}, anchor, count(mark, 1 + text.size() / longest_key));
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) throw InputError(here(mark), "an alias cannot stand inside what it names");
        const std::size_t size = count(mark, found->second.size);
        Node copy = found->second.node;
        copy.where = here(mark);
        add(std::move(copy), YAML::NullAnchor, size);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Node::Kind::list, mark, anchor);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Node::Kind::map, mark, anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Node node;
        YAML::anchor_t anchor;
        std::size_t nodes_before;
        std::optional<Node> key{};
        std::map<std::string, int> key_lines{};
    };

    struct Anchored {
        Node node;
        std::size_t size;
    };

    /// A value is located at its key, which is where a reader looks for it.
    Location here(const YAML::Mark& mark) const {
        if (open_.empty()) return {file_, mark.line + 1};
        const Open& parent = open_.back();
        const std::string& above = parent.node.where.key;
        if (parent.key) return {file_, parent.key->where.line, (above.empty() ? "" : above + ".") + parent.key->text()};
        if (parent.node.kind() == Node::Kind::map) return {file_, mark.line + 1, above};
        return {file_, mark.line + 1, fmt::format("{}[{}]", above, parent.node.list().size() + 1)};
    }

    std::size_t count(const YAML::Mark& mark, std::size_t nodes) {
        nodes_ += nodes;
        if (nodes_ <= most_nodes) return nodes;
        throw InputError({file_, mark.line + 1},
                         fmt::format("the file holds more than {} values, aliases included; make it smaller",
                                     group_digits(most_nodes)));
    }

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        if (open_.size() == deepest_nesting) {
            throw InputError({file_, mark.line + 1},
                             fmt::format("nested more than {} levels deep; flatten it", deepest_nesting));
        }
        open_.push_back({{kind, here(mark)}, anchor, nodes_});
        count(mark, 1);
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        add(std::move(done.node), done.anchor, nodes_ - done.nodes_before);
    }

    void add(Node node, YAML::anchor_t anchor, std::size_t size) {
        if (anchor != YAML::NullAnchor) anchors_[anchor] = {node, size};
        if (open_.empty()) {
            root = std::move(node);
            return;
        }
        Open& parent = open_.back();
        if (parent.node.kind() == Node::Kind::map && !parent.key) return set_key(parent, std::move(node));
        node.key = parent.key ? parent.key->text() : "";
        parent.key.reset();
        parent.node.append(std::move(node));
    }

    static void set_key(Open& map, Node key) {
        if (key.kind() != Node::Kind::text || key.text().empty() || key.text().size() > longest_key) {
            key.refuse(fmt::format("a key must be a name of 1 to {} characters", longest_key));
        }
        const auto [earlier, is_new] = map.key_lines.emplace(key.text(), key.where.line);
        if (!is_new)
            key.refuse(
                fmt::format("duplicate key '{}', first on line {}; keep one of them", key.text(), earlier->second));
        map.key = std::move(key);
    }

    std::string file_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Anchored> anchors_;
    std::size_t nodes_ = 0;
};

std::string syntax_hint(const std::string& text, int line) {
    std::istringstream lines(text);
    std::string previous;
    std::string content;
    for (int number = 0; number <= line && lines.peek() != EOF; ++number) {
        previous = content;
        std::getline(lines, content);
    }
    if (content.substr(0, content.find_first_not_of(" \t")).find('\t') != std::string::npos) {
        return "indent with spaces, not tabs";
    }
    if (content.starts_with("```")) return "remove the lines with ```, which are Markdown";
    if (previous.append(content).find("\u00a0") != std::string::npos)
        return "replace the no-break space on this line or the one before by a plain one";
    return "check the indentation, quotes and brackets on this line and the one before";
}

}  // namespace

Node parse_yaml(const std::string& text, const std::string& name) {
    std::istringstream stream(text);
    try {
        YAML::Parser parser(stream);
        TreeBuilder first(name);
        parser.HandleNextDocument(first);
        TreeBuilder second(name);
        if (parser.HandleNextDocument(second) && second.root.kind() != Node::Kind::nothing) {
            second.root.refuse("a second YAML document starts here; a file holds one");
        }
        if (first.root.kind() == Node::Kind::nothing) throw InputError({name}, "the file is empty");
        return std::move(first.root);
    } catch (const YAML::Exception& error) {
        throw InputError({name, error.mark.line + 1},
                         fmt::format("this is not valid YAML ({}); {}", error.msg, syntax_hint(text, error.mark.line)));
    }
}

Node read_yaml(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    if (!stream) throw InputError({file.string()}, "cannot be read; check its permissions");
    std::string text;
    std::string chunk(1 << 16, '\0');
    while (stream && text.size() <= largest_file) {
        stream.read(chunk.data(), std::ssize(chunk));
        text.append(chunk, 0, stream.gcount());
    }
    if (text.size() > largest_file) {
        throw InputError({file.string()},
                         fmt::format("is larger than the limit of {} MiB; is it the right file?", largest_file >> 20));
    }
    // yaml-cpp reads a BOM, UTF-16 and CRLF, but not lines that end in CR alone.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    return parse_yaml(text, file.string());
}

}  // namespace twinbed
