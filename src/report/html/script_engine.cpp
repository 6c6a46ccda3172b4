#include "report/html/script_engine.h"

#include <quickjs.h>

#include <cstddef>
#include <new>

#include "base/error.h"

namespace pqshake::report {
namespace {

/// Frees `value`.
std::string take_script_text(JSContext* context, JSValue value) {
  const char* characters = JS_ToCString(context, value);
  std::string text = characters ? characters : "";
  JS_FreeCString(context, characters);
  JS_FreeValue(context, value);
  return text;
}

}  // namespace

ScriptEngine::ScriptEngine()
    : runtime_{JS_NewRuntime(), JS_FreeRuntime},
      context_{runtime_ ? JS_NewContext(runtime_.get()) : nullptr, JS_FreeContext} {
  if (!context_) throw std::bad_alloc{};
}

std::string ScriptEngine::evaluate_source(std::string_view source, SourceKind kind) {
  JSContext* context = context_.get();
  const std::string terminated_source{source};
  JSValue value = JS_Eval(context, terminated_source.c_str(), terminated_source.size(), "<embedded>",
                          kind == SourceKind::module ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL);
  bool has_failed = JS_IsException(value);
  if (has_failed) value = JS_GetException(context);
  for (JSContext* job_context = nullptr; JS_IsJobPending(runtime_.get());)
    JS_ExecutePendingJob(runtime_.get(), &job_context);
  if (JS_IsPromise(value)) {
    has_failed = JS_PromiseState(context, value) != JS_PROMISE_FULFILLED;
    const JSValue result = JS_PromiseResult(context, value);
    JS_FreeValue(context, value);
    value = result;
  }
  std::string text = take_script_text(context, value);
  if (has_failed) throw Error{"a figure's script failed: " + text};
  return text;
}

}  // namespace pqshake::report
