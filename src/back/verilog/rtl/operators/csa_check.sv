// `check`: passes `value` on if it passes a test against `limit`, and otherwise halts.
module csa_check #(
    parameter csa_pkg::test_t TEST = csa_pkg::BELOW,
    parameter csa_pkg::fault_t RAISES = csa_pkg::OUT_OF_BOUNDS
) (
    input  logic        enable,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    input  logic        limit_valid,
    output logic        limit_ready,
    input  logic [63:0] limit_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output csa_pkg::fault_t fault,
    output logic        fired
);
  logic holds;
  logic is_ready;

  always_comb begin
    case (TEST)
      csa_pkg::BELOW: holds = value_data < limit_data;
      csa_pkg::AT_MOST: holds = value_data <= limit_data;
      csa_pkg::EQUAL: holds = value_data == limit_data;
      default: holds = value_data != limit_data;
    endcase
  end

  assign is_ready = enable && value_valid && limit_valid && out_ready;
  assign fired = is_ready && holds;
  assign fault = is_ready && !holds ? RAISES : csa_pkg::NO_FAULT;

  assign value_ready = fired;
  assign limit_ready = fired;
  assign out_valid = fired;
  assign out_data = value_data;
endmodule
