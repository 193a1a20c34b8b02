import { ApplicationFailure, type ApplicationFailureOptions } from '@temporalio/common';

/** Its stack trace would only lead here. That of a bug is in the log. */
export function plainFailure(options: ApplicationFailureOptions): ApplicationFailure {
  return Object.assign(ApplicationFailure.create({ nonRetryable: true, ...options }), { stack: '' });
}
