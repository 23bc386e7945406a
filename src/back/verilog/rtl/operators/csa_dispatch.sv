// `dispatch`: interleaves up to THREADS iterations of an outer loop in one inner loop. Each true
// `task` starts a thread, and each `test` says whether a thread goes round again. A false `task`
// closes the operator, and the loop ends when the last thread has left.
module csa_dispatch #(
    parameter logic [7:0] THREADS = 1
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        task_valid,
    output logic        task_ready,
    input  logic [63:0] task_data,
    input  logic        test_valid,
    output logic        test_ready,
    input  logic [63:0] test_data,
    output logic        again_valid,
    input  logic        again_ready,
    output logic [63:0] again_data,
    output logic        go_valid,
    input  logic        go_ready,
    output logic [63:0] go_data,
    output logic        fired,
    output logic        at_rest
);
  logic [7:0] live, next_live;
  logic is_closed, next_is_closed;

  logic needs_test, goes_round, leaves, needs_task, starts;
  assign needs_test = is_closed || live == THREADS;
  assign goes_round = needs_test && test_data != 0;
  assign leaves = needs_test && !goes_round;
  assign needs_task = !is_closed && !goes_round;
  assign starts = needs_task && task_data != 0;

  logic visits, ends;
  assign next_live = live + 8'(starts) - 8'(leaves);
  assign next_is_closed = is_closed || (needs_task && !starts);
  assign visits = goes_round || starts;
  assign ends = next_is_closed && next_live == 0;

  logic has_inputs, has_slots;
  assign has_inputs = (test_valid || !needs_test) && (task_valid || !needs_task);
  assign has_slots = (again_ready || !visits) && (go_ready || !(visits || ends));
  assign fired = enable && has_inputs && has_slots;

  assign task_ready = fired && needs_task;
  assign test_ready = fired && needs_test;
  assign again_valid = fired && visits;
  assign again_data = 64'(goes_round);
  assign go_valid = fired && (visits || ends);
  assign go_data = 64'(visits);
  assign at_rest = !is_closed && live == 0;

  always_ff @(posedge clock) begin
    if (reset) begin
      live <= 8'd0;
      is_closed <= 1'b0;
    end else if (fired) begin
      live <= next_live;
      is_closed <= next_is_closed && !ends;
    end
  end
endmodule
