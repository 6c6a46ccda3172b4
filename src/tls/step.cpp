#include "tls/step.h"

#include <exception>

#include "base/clock.h"

namespace pqshake::tls {
namespace {

class StepTimer : public Observer {
 public:
  explicit StepTimer(const std::function<void(StepOutput)>& report) : report_{report} {}

  void on_write(ByteView bytes) override { report_output(ByteBuffer(bytes.begin(), bytes.end())); }
  void on_milestone(Milestone milestone) override { report_output(milestone); }

  void report_result(Progress progress) {
    if (error_) std::rethrow_exception(error_);
    report_({cpu_time_ + get_thread_cpu_time() - resume_cpu_time_, progress});
  }

 private:
  // OpenSSL is on the stack, and no exception may pass through it.
  void report_output(decltype(StepOutput::value) value) {
    cpu_time_ += get_thread_cpu_time() - resume_cpu_time_;
    try {
      report_({cpu_time_, std::move(value)});
    } catch (...) {
      error_ = std::current_exception();
    }
    resume_cpu_time_ = get_thread_cpu_time();
  }

  const std::function<void(StepOutput)>& report_;
  std::exception_ptr error_;
  Duration cpu_time_{};
  Duration resume_cpu_time_ = get_thread_cpu_time();
};

}  // namespace

void run_step(Session& session, ByteView input, const std::function<void(StepOutput)>& report) {
  StepTimer timer{report};
  timer.report_result(session.process_input(input, timer));
}

}  // namespace pqshake::tls
