// `ahead`: makes the `go` stream of a loop that runs ahead of its exit test. The lead is how many
// more trues it has sent than it has taken tests. That grows from LEAST by one for every two tests,
// up to MOST.
module csa_ahead #(
    parameter logic [7:0] LEAST = 1,
    parameter logic [7:0] MOST = 1
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        start_valid,
    output logic        start_ready,
    input  logic        test_valid,
    output logic        test_ready,
    input  logic [63:0] test_data,
    output logic        go_valid,
    input  logic        go_ready,
    output logic [63:0] go_data,
    output logic        fired,
    output logic        at_rest
);
  logic [7:0] lead, allowed_lead;
  logic tests_are_odd;
  logic needs_test, goes_on;

  assign needs_test = !at_rest && lead >= allowed_lead;
  assign goes_on = !needs_test || test_data != 0;
  assign fired = enable && (start_valid || !at_rest) && (test_valid || !needs_test) && go_ready;

  assign start_ready = fired && at_rest;
  assign test_ready = fired && needs_test;
  assign go_valid = fired;
  assign go_data = 64'(goes_on);

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !goes_on;

    if (start_ready) begin
      lead <= 8'd1;
      allowed_lead <= LEAST;
      tests_are_odd <= 1'b0;
    end else if (test_ready) begin
      tests_are_odd <= !tests_are_odd;
      if (tests_are_odd && allowed_lead != MOST) allowed_lead <= allowed_lead + 8'd1;
    end else if (fired) begin
      lead <= lead + 8'd1;
    end
  end
endmodule
