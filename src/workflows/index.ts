export { containerRecreateRequest } from './container-recreate/workflow.js';
