#pragma once

#include <memory>
#include <string>
#include <string_view>

struct JSContext;
struct JSRuntime;

namespace pqshake::report {

/// A QuickJS interpreter, without access to files or to the network. Only the thread that created it may use it.
class ScriptEngine {
 public:
  enum class SourceKind : bool { script, module };

  ScriptEngine();

  /// Runs `source`, and then all promise jobs. Returns its value as text, or that of the promise that it yields.
  /// Throws `Error` with the message of an uncaught exception.
  std::string evaluate_source(std::string_view source, SourceKind kind = SourceKind::script);

 private:
  std::unique_ptr<JSRuntime, void (*)(JSRuntime*)> runtime_;
  std::unique_ptr<JSContext, void (*)(JSContext*)> context_;
};

}  // namespace pqshake::report
