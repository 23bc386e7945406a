// `carry`: steers a loop's variable. `first` and then each `next` go to `body` while `go` is true.
// The token that meets a false `go` leaves by `exit`.
module csa_carry (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        go_valid,
    output logic        go_ready,
    input  logic [63:0] go_data,
    input  logic        first_valid,
    output logic        first_ready,
    input  logic [63:0] first_data,
    input  logic        next_valid,
    output logic        next_ready,
    input  logic [63:0] next_data,
    output logic        exit_valid,
    input  logic        exit_ready,
    output logic [63:0] exit_data,
    output logic        body_valid,
    input  logic        body_ready,
    output logic [63:0] body_data,
    output logic        fired,
    output logic        at_rest
);
  logic goes_on;
  logic has_token;
  logic has_slot;

  assign goes_on = go_data != 0;
  assign has_token = at_rest ? first_valid : next_valid;
  assign has_slot = goes_on ? body_ready : exit_ready;
  assign fired = enable && go_valid && has_token && has_slot;

  assign go_ready = fired;
  assign first_ready = fired && at_rest;
  assign next_ready = fired && !at_rest;
  assign body_valid = fired && goes_on;
  assign body_data = at_rest ? first_data : next_data;
  assign exit_valid = fired && !goes_on;
  assign exit_data = body_data;

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !goes_on;
  end
endmodule
