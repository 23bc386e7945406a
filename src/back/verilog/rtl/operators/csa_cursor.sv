// `cursor`: reads a stream that advances under a condition. `fetch` is the `go` stream of the
// operators that produce `value`, and is kept DEPTH tokens ahead of the values taken.
module csa_cursor #(
    parameter logic [7:0] DEPTH = 1
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        go_valid,
    output logic        go_ready,
    input  logic [63:0] go_data,
    input  logic        advance_valid,
    output logic        advance_ready,
    input  logic [63:0] advance_data,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output logic        fetch_valid,
    input  logic        fetch_ready,
    output logic [63:0] fetch_data,
    output logic        fired,
    output logic        at_rest
);
  localparam logic [1:0] FETCHING = 0;  // It asks for the first DEPTH values.
  localparam logic [1:0] STARTING = 1;  // It waits for the first `go`.
  localparam logic [1:0] READING = 2;  // It follows `go` and `advance`.
  localparam logic [1:0] DROPPING = 3;  // It drops the values that were fetched in vain.

  logic [1:0] state;
  // The firings so far in FETCHING or DROPPING.
  logic [7:0] count;
  logic [63:0] current;

  logic is_in_loop, goes_on, moves_on;
  assign at_rest = state == FETCHING && count == 0;
  assign is_in_loop = state == STARTING || state == READING;
  assign goes_on = go_data != 0;
  assign moves_on = is_in_loop && goes_on && (state == STARTING || advance_data != 0);

  logic takes_value, sends_value, sends_fetch;
  assign takes_value = moves_on || state == DROPPING;
  assign sends_value = is_in_loop && goes_on;
  assign sends_fetch = state == FETCHING || moves_on || (is_in_loop && !goes_on);

  logic has_go, has_inputs, has_slots;
  assign has_go = go_valid || !(at_rest || is_in_loop);
  assign has_inputs = (advance_valid || state != READING) && (value_valid || !takes_value);
  assign has_slots = (out_ready || !sends_value) && (fetch_ready || !sends_fetch);
  assign fired = enable && has_go && has_inputs && has_slots;

  assign go_ready = fired && is_in_loop;
  assign advance_ready = fired && state == READING;
  assign value_ready = fired && takes_value;
  assign out_valid = fired && sends_value;
  assign out_data = moves_on ? value_data : current;
  assign fetch_valid = fired && sends_fetch;
  assign fetch_data = {63'd0, state == FETCHING || moves_on};

  always_ff @(posedge clock) begin
    if (reset) begin
      state <= FETCHING;
      count <= 8'd0;
    end else if (fired && is_in_loop) begin
      state <= goes_on ? READING : DROPPING;
    end else if (fired && count == DEPTH - 8'd1) begin
      state <= state == FETCHING ? STARTING : FETCHING;
      count <= 8'd0;
    end else if (fired) begin
      count <= count + 8'd1;
    end
    if (out_valid) current <= out_data;
  end
endmodule
